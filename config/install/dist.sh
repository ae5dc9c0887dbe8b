#!/bin/bash
# Usage: dist.sh FOLDER
# Writes FOLDER/tensord-VERSION.tar.gz from the last commit. One commit always gives the same bytes.
set -euo pipefail

if [[ ! -e .git ]]; then
    echo "make dist archives the last commit, and $PWD is no git checkout; run it in a clone" >&2
    exit 1
fi
git diff --quiet HEAD || echo "The archive holds the last commit, without your uncommitted changes." >&2

name=tensord-$(git show HEAD:server/version.h | sed -n 's/.*TENSORD_VERSION "\(.*\)"/\1/p')
archive=$1/$name.tar.gz
mkdir -p "$1"
# The user's own settings of git and gzip must not reach the bytes.
git -c tar.umask=022 -c core.autocrlf=false -c core.eol=lf -c core.attributesFile=/dev/null \
    archive --format=tar --prefix="$name/" HEAD | env -u GZIP gzip -9 --no-name >"$archive.new"
mv "$archive.new" "$archive"
echo "$archive"
