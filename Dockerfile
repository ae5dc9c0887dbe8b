FROM debian:bookworm-slim AS build
WORKDIR /src
COPY config/install-packages.sh config/
RUN config/install-packages.sh build
COPY . .
# The compiler and the linker list the files that they read, so that notices.sh finds what is compiled in.
RUN make -j"$(nproc)" CFLAGS=-O2 DEPENDENCIES=-MD LDFLAGS='-s -Wl,--dependency-file=build/link.d'

# ldd names the dynamic loader too. Each library keeps its path, so the loader needs no cache to find it.
RUN install -D build/tensord /image/usr/bin/tensord \
    && install -D -m 644 -t /image/usr/share/tensord/pipelines config/pipelines/*.json \
    && install -D -m 644 -t /image/etc/ssl/certs /etc/ssl/certs/ca-certificates.crt \
    && ldd build/tensord | grep -o '/[^ ]*' | xargs cp --parents --dereference --target-directory /image \
    && config/install/notices.sh build /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENV PATH=/usr/bin TENSORD_HOST=0.0.0.0 TENSORD_PIPELINES=/usr/share/tensord/pipelines
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s CMD ["/usr/bin/tensord", "--health-check"]
ENTRYPOINT ["/usr/bin/tensord"]
