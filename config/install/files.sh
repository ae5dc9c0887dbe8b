#!/bin/bash
# Usage: files.sh install DAEMON NATIVE_DAEMON | files.sh uninstall
# Runs from the root of the sources, with PREFIX, SYSCONFDIR and perhaps DESTDIR in the environment.
set -euo pipefail
umask 022

# These paths are written into JSON, roff and a unit file, each of which gives other characters a meaning.
for name in PREFIX SYSCONFDIR; do
    if [[ ! ${!name} =~ ^/[[:alnum:]\ ._+/-]*$ ]]; then
        echo "$name is '${!name}'; give an absolute path of letters, digits, spaces and . _ + - /" >&2
        exit 2
    fi
done

# shellcheck disable=SC2153 # make exports it.
prefix=${PREFIX%/}
stage=${DESTDIR:-}
daemon=$prefix/bin/tensord
manual=$prefix/share/man/man1/tensord.1
unit=$prefix/lib/systemd/system/tensord.service
data=$prefix/share/tensord
pipelines=$data/pipelines
sample=$data/tensord.json
# Lets a later version remove a pipeline that it no longer ships, and spare one that the user added.
shipped=$data/shipped-pipelines.txt
settings=${SYSCONFDIR%/}/tensord/tensord.json

# put MODE SOURCE PATH
put() {
    echo "INSTALL $stage$3"
    install -D -m "$1" -T -- "$2" "$stage$3"
}

fill_paths() {
    sed -e "s|@DAEMON@|$daemon|g; s|@UNIT@|$unit|g; s|@PIPELINES@|$pipelines|g" \
        -e "s|@SAMPLE@|$sample|g; s|@SETTINGS@|$settings|g" "$@"
}

remove_pipelines() {
    [[ -f $stage$shipped ]] || return 0
    local name
    while IFS= read -r name; do
        rm -f -- "$stage$pipelines/$name"
    done <"$stage$shipped"
}

# Settings are the user's once they are a link, or differ from the sample that was installed with them.
are_settings_ours() {
    [[ ! -L $stage$settings ]] && { [[ ! -e $stage$settings ]] || cmp -s -- "$stage$settings" "$stage$sample"; }
}

# write_texts NATIVE_DAEMON FOLDER
write_texts() {
    local version
    version=$("$1" --version)
    "$1" --help | awk -f config/install/options.awk >"$2/options"
    fill_paths -e "s|@VERSION@|$version|; /^@OPTIONS@\$/{r $2/options" -e 'd}' config/install/tensord.1.in >"$2/manual"
    fill_paths config/install/tensord.service.in >"$2/unit"
    # The default max_memory suits any machine, which the sample's figure does not.
    sed -e '1a\  "pipelines": "@PIPELINES@",' -e '/"max_memory"/d' config/tensord.json | fill_paths >"$2/sample"
    basename -a config/pipelines/*.json >"$2/shipped"
}

# install_all DAEMON NATIVE_DAEMON
install_all() {
    local file
    texts=$(mktemp -d)
    trap 'rm -rf "$texts"' EXIT
    write_texts "$2" "$texts"
    put 755 "$1" "$daemon"
    put 644 "$texts/manual" "$manual"
    put 644 "$texts/unit" "$unit"
    remove_pipelines
    put 644 "$texts/shipped" "$shipped"
    for file in config/pipelines/*.json; do
        put 644 "$file" "$pipelines/${file##*/}"
    done
    if ! are_settings_ours; then
        echo "KEEP $stage$settings, which was edited; the new sample is $stage$sample"
    elif ! cmp -s -- "$texts/sample" "$stage$settings"; then
        put 644 "$texts/sample" "$settings"
    fi
    put 644 "$texts/sample" "$sample"
}

uninstall_all() {
    local path
    are_settings_ours && rm -f -- "$stage$settings"
    remove_pipelines
    for path in "$daemon" "$manual" "$unit" "$sample" "$shipped"; do
        rm -f -- "$stage$path"
    done
    for path in "$pipelines" "$data" "${settings%/*}"; do
        if [[ -d $stage$path ]] && ! rmdir -- "$stage$path" 2>/dev/null; then
            echo "KEEP $stage$path, which holds files that were edited or added"
        fi
    done
}

"$1_all" "${@:2}"
