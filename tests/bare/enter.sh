#!/bin/bash
# Usage: enter.sh SYSTEM COMMAND...
# Runs a command in the clone of a system that check.sh made. Its mounts and its processes end with it.
set -euo pipefail

# shellcheck disable=SC2016 # The namespace's first process expands it.
mount_and_run='set -e
    mount --bind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount -t tmpfs shm "$0/dev/shm"
    mount -t devpts devpts "$0/dev/pts"
    chroot "$0" env --chdir /tensord "$@"'

exec unshare --mount --pid --kill-child env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin \
    ${http_proxy:+"http_proxy=$http_proxy"} bash -c "$mount_and_run" "$@"
