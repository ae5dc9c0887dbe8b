#!/bin/bash
# Usage: debian.sh RELEASE FOLDER [FLAG...]
# Makes the smallest Debian of that release in a new folder, from apt's mirror. The flags are debootstrap's.
set -euo pipefail

# shellcheck disable=SC2016 # The $(...) is apt's.
mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)}
if [[ -z $mirror ]]; then
    echo "$0: apt knows no Debian mirror; run apt-get update, or set DEBIAN_MIRROR to the URL of one" >&2
    exit 1
fi
exec debootstrap --variant=minbase "${@:3}" "$1" "$2" "$mirror"
