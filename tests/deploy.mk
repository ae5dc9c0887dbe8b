# `make check-replicas` and `make check-manifests` try the files of config/ on real engines, on loopback.
.PHONY: check-replicas check-manifests
check-replicas: $(BUILD)/tensord
	@config/install-packages.sh replicas
	@python=$$(tests/peers/environment.sh) && \
		PATH="$$PATH:/usr/sbin" PYTHONPATH=tests:tests/peers "$$python" -m deploy $<

check-manifests: $(BUILD)/tensord
	@config/install-packages.sh test
	@tools=$$(tests/conda.sh deploy kubernetes-server kubernetes-client etcd docker-compose) && \
		PATH="$$tools/bin:$$PATH" TENSORD=$(abspath $<) tests/run.sh tests/deploy/manifests.sh
