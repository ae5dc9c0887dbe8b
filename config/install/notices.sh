#!/bin/bash
# Usage: notices.sh BUILD IMAGE
# Adds to the folder IMAGE the copyright file of each Debian package that went into it, and a list of those packages.
# BUILD holds .d files in which the compiler and the linker name every file that they read, the system's too.
set -euo pipefail
export LC_ALL=C

build=$1 image=$2

system_files() {
    find "$build" -name '*.d' -exec cat {} + | tr -s ' :' '\n' | grep '^/'
    find "$image" -type f -name '*.so*' -printf '/%P\n'
}

# Reads paths. dpkg knows some files of /usr/lib by their names in /lib, so both sides drop /usr.
owners() {
    awk -F ': ' '
        { path = $NF; sub("^/usr/", "/", path) }
        NR == FNR { sub(":.*", "", $1); owner[path] = $1; next }
        path in owner { print owner[path]; next }
        { print "no package owns " $0 ", so its notice is unknown" >"/dev/stderr"; failed = 1 }
        END { exit failed }' <(dpkg-query --search '*' | grep -v '^diversion ') -
}

# The bundle of certificates is generated, so dpkg knows no owner of it.
packages=$(system_files | sort -u | xargs realpath | owners | sort -u - <(echo ca-certificates))

for package in $packages; do
    install -D -m 644 -t "$image/usr/share/doc/$package" "/usr/share/doc/$package/copyright"
done
# Debian's copyright files point here for the text of the GPL, the Apache licence and others.
cp -a --parents /usr/share/common-licenses "$image"

mkdir -p "$image/usr/share/doc/tensord"
{
    printf 'package\tversion\tsource\tsource_version\n'
    # shellcheck disable=SC2016,SC2086 # The ${...} are dpkg's, and the list is split into words on purpose.
    dpkg-query --show --showformat '${Package}\t${Version}\t${source:Package}\t${source:Version}\n' $packages
} >"$image/usr/share/doc/tensord/packages.tsv"
