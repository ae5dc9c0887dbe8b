#!/bin/bash
# Usage: check.sh RELEASE
# Makes a Debian that has only make, and runs `make run` and `make test` there in a clone of the last commit.
set -euo pipefail
cd "$(dirname "$0")/../.."

release=$1
if ((EUID != 0)); then
    echo "debootstrap and chroot need root. Run this with sudo." >&2
    exit 1
fi
config/install-packages.sh bare

folder=$(mktemp -d --tmpdir "tensord-$release.XXXXXX")
system=$folder/system
trap 'echo "$release failed. Look into it with tests/bare/enter.sh $system bash, and then remove $folder." >&2' EXIT

echo "Making a bare $release in $system"
tests/debian.sh "$release" "$system" --include=make >"$folder/debootstrap.log"
cp /etc/hosts "$system/etc/"
git clone --quiet "file://$PWD" "$system/tensord"
tests/bare/enter.sh "$system" tests/bare/first_commands.sh 2>&1 | sed --unbuffered "s/^/$release: /"

trap - EXIT
rm -rf --one-file-system "$folder"
