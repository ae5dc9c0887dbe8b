#!/bin/bash
# `make check-image`: builds the image, checks its properties, and runs the main integration tests against it.
set -euo pipefail
cd "$(dirname "$0")/../.."

config/install-packages.sh test
if docker info &>/dev/null; then
    IMAGE_ENGINE=docker
    isolated=()
elif ((EUID == 0)); then
    IMAGE_ENGINE=buildah
    config/install-packages.sh image
    # The tests get a network that is only loopback, and no container outlives them.
    isolated=(unshare --net --pid --kill-child --mount-proc bash -c 'ip link set lo up && "$@"' -)
else
    echo "No Docker engine answers, and building with buildah needs root. Start Docker, or run this with sudo." >&2
    exit 1
fi

IMAGE_FOLDER=$(mktemp -d)
trap 'rm -rf --one-file-system "$IMAGE_FOLDER"' EXIT
export IMAGE_ENGINE IMAGE_FOLDER

# Leaves the image's files in root/ and its configuration in config.json.
unpack() (
    cd "$IMAGE_FOLDER"
    mkdir -m 755 saved root
    tar -xf image.tar -C saved
    jq .config "saved/$(jq -r '.[0].Config' saved/manifest.json)" >config.json
    jq -r '.[0].Layers[]' saved/manifest.json | xargs -I LAYER tar -xpf saved/LAYER -C root
)

tests/image/build.sh $IMAGE_ENGINE "$IMAGE_FOLDER/image.tar"
unpack
echo "Checking the image that $IMAGE_ENGINE built"
TENSORD=$PWD/tests/image/daemon.sh "${isolated[@]}" tests/run.sh tests/image/image_test.sh \
    tests/integration/{cases,pipelines,formats,bodies,mtx,inference,access}_test.sh
