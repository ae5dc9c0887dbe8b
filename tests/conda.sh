#!/bin/sh
# Usage: conda.sh NAME PACKAGE...
# Prints the folder of that environment, and first installs the packages from conda-forge where one is missing.
set -eu

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tensord/$1
shift

has_all() {
    for package; do
        set -- "$prefix/conda-meta/${package%%[=>]*}"-[0-9]*.json
        [ -e "$1" ] || return 1
    done
}

if ! has_all "$@"; then
    if ! command -v micromamba >/dev/null; then
        echo "These come from conda-forge, through micromamba: $*" >&2
        echo "Install micromamba as the Mamba project's manual describes, put it on PATH, and try again." >&2
        exit 1
    fi
    action=create
    [ ! -d "$prefix/conda-meta" ] || action=install
    echo "Installing from conda-forge into $prefix: $*" >&2
    micromamba "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
fi
echo "$prefix"
