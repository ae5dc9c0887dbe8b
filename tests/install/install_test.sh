#!/bin/bash
# The last commit, installed from its archive and from a clone, runs with its sources gone.
source "$(dirname "$0")/../integration/lib.sh"

unset MAKEFLAGS MAKELEVEL BUILD DESTDIR PREFIX SYSCONFDIR SANITIZE
# What is installed must be readable by the service's user all the same.
umask 077

# make_in FOLDER ARGUMENT...: without optimisation, a build takes seconds.
make_in() {
    make --silent -j"$(nproc)" -C "$1" CFLAGS=-O0 KERNEL_FLAGS= "${@:2}"
}

# files_in FOLDER: with their modes, apart from the pipelines.
files_in() {
    find "$1" ! -type d ! -path '*/pipelines/*' -printf '%m %P\n' | sort -k 2
}

check_archive() {
    check "make dist" make_in clone dist
    git clone --quiet "file://$scratch/clone" other
    git -C other config tar.umask 077
    git -C other config core.autocrlf true
    TZ=Asia/Tokyo make_in other dist >/dev/null 2>&1
    check "another clone gives the same archive" cmp clone/build/tensord-*.tar.gz other/build/tensord-*.tar.gz
    tar -xf clone/build/tensord-*.tar.gz && mv tensord-* unpacked
    check_contains "make dist needs a clone" "$(make_in unpacked dist 2>&1)" "no git checkout"
}

check_staging() {
    local stage="$scratch/a packager's stage"
    check "make install with DESTDIR" make_in clone install DESTDIR="$stage" PREFIX=/usr
    check_equal "its files" "$(files_in "$stage")" "644 etc/tensord/tensord.json
755 usr/bin/tensord
644 usr/lib/systemd/system/tensord.service
644 usr/share/man/man1/tensord.1
644 usr/share/tensord/shipped-pipelines.txt
644 usr/share/tensord/tensord.json"
    check "its pipelines" diff -r clone/config/pipelines "$stage/usr/share/tensord/pipelines"
    check_equal "all may read them" "$(find "$stage" ! -perm -o=r)" ''
    check_equal "no file names DESTDIR or keeps a placeholder" "$(grep -rIlE "$scratch|@[A-Z]+@" "$stage")" ''
    check "make uninstall" make_in clone uninstall DESTDIR="$stage" PREFIX=/usr
    check_equal "leaves nothing of ours" "$(find "$stage" ! -type d -o -name '*tensord*')" ''
    check "and may be repeated" make_in clone uninstall DESTDIR="$stage" PREFIX=/usr
    check_contains "a relative PREFIX is refused" "$(make_in clone install PREFIX=here 2>&1)" "'here'" absolute
}

check_upgrades() {
    local place=(DESTDIR="$scratch/upgraded" PREFIX=/usr) settings=upgraded/etc/tensord/tensord.json
    local pipelines=upgraded/usr/share/tensord/pipelines
    make_in clone install "${place[@]}" >/dev/null
    sed -i 's/8000/8001/' clone/config/tensord.json
    rm clone/config/pipelines/peaks.json
    echo mine >$pipelines/mine.json
    make_in clone install "${place[@]}" >/dev/null
    check_equal "an upgrade renews untouched settings" "$(jq .port $settings)" 8001
    check "and removes a pipeline that is no longer shipped" test ! -e $pipelines/peaks.json

    echo '{"port": 9}' >$settings
    check_contains "it says that it keeps edited settings" "$(make_in clone install "${place[@]}")" "KEEP $scratch/$settings"
    make_in clone uninstall "${place[@]}" >/dev/null
    check_equal "make uninstall keeps them too, and an added pipeline" \
        "$(find upgraded -type f | sort | xargs cat)" $'{"port": 9}\nmine'

    ln -sf /nowhere $settings
    make_in clone install "${place[@]}" >/dev/null
    make_in clone uninstall "${place[@]}" >/dev/null
    check_equal "settings that are a link stay" "$(readlink $settings)" /nowhere
}

# check_manual PREFIX
check_manual() {
    local page=$1/share/man/man1/tensord.1 options
    check "the man page has no warning" mandoc -T lint -W warning "$page"
    options=$(mandoc -T ascii -O width=200 "$page" | sed 's/.\x08//g' | sed -n '/^ *--host/,/^ENVIRONMENT/p')
    check_equal "it has each flag of --help, with its meaning and default" "$(tr -s ' \n' ' ' <<<"$options")" \
        "$("$tensord" --help | grep '^  ' | tr -s ' \n' ' ')ENVIRONMENT "
}

# check_service PREFIX: starts the daemon with the unit's own command.
check_service() {
    local unit=$1/lib/systemd/system/tensord.service command
    check_equal "systemd finds no fault in the unit" "$(systemd-analyze verify --man=no "$unit" 2>&1; echo $?)" 0
    check "and rates its exposure at 2 of 10 or less" systemd-analyze security --offline=yes --threshold=20 "$unit"
    mapfile -t command < <(sed -n 's/^ExecStart=//p' "$unit" | xargs printf '%s\n')
    tensord=${command[0]}
    check_equal "the unit runs the daemon of its PREFIX" "$tensord" "$1/bin/tensord"
    start_daemon "${command[@]:1}" --drain-delay 0
    post argwhere '[[0,1],[2,0]]'
    check_reply "an op runs" '{"indices":{"dtype":"int32","shape":[2,2],"data":[[0,1],[1,0]]}}'
    post 'top_classes?k=2' '[0,1000,0,1000]'
    check_equal "a shipped pipeline runs" "$(jq -c '[.classes.data, .probabilities.data]' reply.body)" '[[1,3],[0.5,0.5]]'
    stop_daemon
}

git clone --quiet "file://$root" clone
check_archive
check "make install from the archive" make_in unpacked install PREFIX="$scratch/from-archive"
check "the archive has the clone's sources" diff -r --exclude .git --exclude build clone unpacked
# So the same objects serve both, which halves the time.
cp -a unpacked/build/obj clone/build/
check "make install from a clone" make_in clone install PREFIX="$scratch/from a clone"
check_staging
check_upgrades

rm -rf clone other unpacked
for prefix in "$scratch/from-archive" "$scratch/from a clone"; do
    check_service "$prefix"
    check_manual "$prefix"
done

finish
