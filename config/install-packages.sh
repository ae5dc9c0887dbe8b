#!/bin/sh
# Usage: install-packages.sh [--list] build|test|check|browser|replicas|bench|install|image|bare|arm64...
# Installs the missing packages of those groups on Debian or Ubuntu, and lists the groups elsewhere.
# --list only prints the packages, one a line.
set -eu

# These often come from elsewhere, and Debian's npm conflicts with other builds of Node.
node_packages() {
    command -v node >/dev/null || echo nodejs
    command -v npm >/dev/null || echo npm
}

packages_of() {
    case $1 in
    build)
        echo make gcc g++ pkg-config libmicrohttpd-dev libgnutls28-dev libuv1-dev libjansson-dev zlib1g-dev \
            libdeflate-dev nettle-dev libunistring-dev libfast-float-dev libdragonbox-dev libdivide-dev libsleef-dev libnanopb-dev \
            libjpeg-dev libpng-dev libwebp-dev libcurl4-gnutls-dev ca-certificates
        ;;
    test) echo libcmocka-dev curl jq openssl ;;
    check)
        echo clang libclang-rt-dev llvm clang-format clang-tidy shellcheck darknet prometheus
        node_packages
        command -v go >/dev/null || echo golang-go
        ;;
    browser)
        echo curl python3-requests fonts-inter fonts-dejavu-core
        node_packages
        [ -n "${CHROMIUM:-}" ] || echo chromium
        [ -n "${FIREFOX:-}" ] || echo firefox-esr
        ;;
    replicas) echo haproxy dnsmasq-base ;;
    bench) echo wrk darknet ;;
    install) echo git mandoc systemd procps ;;
    image) echo buildah debootstrap iproute2 procps ;;
    bare) echo debootstrap git ;;
    arm64) echo gcc-aarch64-linux-gnu g++-aarch64-linux-gnu qemu-user ;;
    *)
        echo "$0: unknown group '$1'; the groups are build, test, check, browser, replicas, bench, install, image, bare and arm64" >&2
        exit 2
        ;;
    esac
}

is_installed() {
    dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

is_offered() {
    LC_ALL=C apt-cache policy "$1" | grep -q 'Candidate: [0-9]'
}

# apt installs nothing when it lacks one package of a list.
explain_failure() {
    absent=
    for package in $missing; do
        is_offered "$package" || absent="$absent $package"
    done
    [ -n "$absent" ] || return 0
    echo "Nothing was installed, since apt has no package of these names:$absent"
    [ "$lists" = complete ] || echo "apt could not read all of its sources, so check them and the network first."
    echo "Debian 12 and 13 have all that tensord needs. On another system, use the container image (docs/install.md):"
    echo "  docker build -t tensord . && docker run --rm -p 127.0.0.1:8000:8000 tensord"
}

if [ "${1:-}" = --list ]; then
    shift
    for group in "$@"; do
        packages_of "$group"
    done | tr ' ' '\n'
    exit 0
fi

wanted=
for group in "$@"; do
    wanted="$wanted $(packages_of "$group")"
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. tensord needs your system's counterparts of:"
    echo " $wanted"
    exit 0
fi

missing=
for package in $wanted; do
    is_installed "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing, and there is no sudo. As root, run: apt-get install$missing" >&2
        exit 1
    fi
    as_root=sudo
fi

echo "Installing missing packages with ${as_root:+sudo }apt-get:$missing"
# One unreachable source fails the update, yet the others may hold all that is needed.
lists=complete
$as_root apt-get update -qq -o APT::Update::Error-Mode=any || lists=partial
# shellcheck disable=SC2086 # The list is split into words on purpose.
if ! $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing >/dev/null; then
    explain_failure >&2
    exit 1
fi
