#!/bin/bash
# Usage: build.sh docker|buildah ARCHIVE
# Builds the image `tensord`, and saves it as `docker save` does.
set -euo pipefail
cd "$(dirname "$0")/../.."

engine=$1 archive=$2
base=localhost/tensord-base
release=$(sed -n 's/^FROM debian:\([a-z]*\).*/\1/p' Dockerfile)

# Stands in for the Dockerfile's base, so that no image registry is needed.
make_base() {
    local folder=$archive.base container
    tests/debian.sh "$release" "$folder"
    container=$(buildah from scratch)
    buildah add "$container" "$folder" /
    buildah commit --rm "$container" "$base:$release"
}

if [[ $engine == docker ]]; then
    docker build --tag tensord .
    docker save --output "$archive" tensord:latest
else
    buildah inspect --type image "$base:$release" &>/dev/null || make_base
    # The OCI format has no HEALTHCHECK.
    buildah bud --format docker --isolation chroot --layers --pull-never --from "$base:$release" --tag tensord .
    buildah push localhost/tensord "docker-archive:$archive"
fi
