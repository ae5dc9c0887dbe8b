#!/bin/bash
# Usage: sysroot.sh FOLDER PACKAGE...
# Unpacks the arm64 builds of the packages, and of all that they need, into FOLDER. apt works in a folder of its
# own, so this needs no root and leaves the system's packages and architectures as they are.
set -euo pipefail
shopt -s nullglob

sysroot=$(realpath --canonicalize-missing "$1")
shift
[[ ! -f $sysroot/packages || $(<"$sysroot/packages") != "$*" ]] || exit 0

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT

copy_sources() {
    local file
    for file in ${ARM64_SOURCES:-/etc/apt/*.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources}; do
        cp "$file" "$state/sources/"
    done
}

apt_for_arm64() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
        -o Dir::State="$state" -o Dir::State::status=/dev/null -o Dir::Cache="$state" \
        -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$state/sources" \
        -o Acquire::Languages=none -o Debug::NoLocking=true "$@"
}

unpack() {
    local archive link
    rm -rf "$sysroot"
    mkdir -p "$sysroot/usr/lib"
    ln -s usr/lib "$sysroot/lib"
    for archive in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$archive" | tar --extract --keep-directory-symlink --directory "$sysroot"
    done
    # An absolute link would lead to this machine's own files.
    find "$sysroot/usr/lib" -lname '/*' | while read -r link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
}

echo "Fetching the arm64 libraries into $sysroot"
mkdir -p "$state"/{sources,lists/partial,archives/partial}
copy_sources
# One source without arm64 fails the update, yet the others may hold all that is needed.
apt_for_arm64 update || true
if ! apt_for_arm64 install --download-only --no-install-recommends "$@"; then
    echo "apt's sources lack these arm64 packages. Set ARM64_SOURCES to a .list file of a mirror that has them." >&2
    exit 1
fi
unpack
echo "$*" >"$sysroot/packages"
