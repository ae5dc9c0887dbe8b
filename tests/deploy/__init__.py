"""The checks of config/haproxy.cfg, which `make check-replicas` runs."""
