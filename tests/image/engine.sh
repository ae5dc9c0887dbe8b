# shellcheck shell=bash
# Runs the image, read-only and with the working folder at /work. check.sh sets IMAGE_ENGINE and IMAGE_FOLDER.
#
# run_container loopback|published FLAG...  becomes the container, and passes SIGTERM and SIGHUP on to it
# container_pid PID                         the daemon of that run_container, as this machine numbers it
# run_beside PID COMMAND...                 runs a command in that container
#
# A `loopback` container listens on the tests' own 127.0.0.1.
# A `published` one keeps the image's settings, and has its port 8000 at published_address.
published_address=127.0.0.2

image_config() {
    jq -r "$1" "$IMAGE_FOLDER/config.json"
}

if [[ $IMAGE_ENGINE == docker ]]; then
    run_container() {
        local network=(--network host --env TENSORD_HOST=127.0.0.1)
        [[ $1 == loopback ]] || network=(--publish "$published_address:8000:8000")
        exec docker run --rm --name "tensord-check-$BASHPID" --read-only --cap-drop ALL "${network[@]}" \
            --volume "$PWD:/work:ro" --workdir /work tensord "${@:2}"
    }

    container_pid() {
        docker inspect --format '{{.State.Pid}}' "tensord-check-$1"
    }

    run_beside() {
        docker exec "tensord-check-$1" "${@:2}"
    }
    return
fi

# Without a container runtime, `buildah run` has neither a PID namespace nor a read-only root. util-linux gives both.
mapfile -t image_variables < <(image_config '.Env[]')
mapfile -t entrypoint < <(image_config '.Entrypoint[]')
IFS=: read -r image_user image_group < <(image_config .User)
as_image_user=(--setuid "${image_user:-0}" --setgid "${image_group:-0}")

# shellcheck disable=SC2016 # The container's first process expands it.
mount_and_run='set -e
    mount -o bind,ro "$0" "$0"
    mount -o bind,ro . "$0/work"
    mount -t proc proc "$0/proc"
    mount -t tmpfs -o mode=755 dev "$0/dev"
    mknod -m 666 "$0/dev/null" c 1 3
    exec "$@"'

# check.sh has given the tests a network of their own, so both kinds of container share it.
run_container() {
    local root=$IMAGE_FOLDER/root child signal
    [[ $1 == published ]] || image_variables+=(TENSORD_HOST=127.0.0.1)
    mkdir -p "$root"/{dev,proc,work}
    unshare --pid --fork --mount sh -c "$mount_and_run" "$root" env -i "${image_variables[@]}" \
        "$(command -v unshare)" --root "$root" --wd /work "${as_image_user[@]}" "${entrypoint[@]}" "${@:2}" &
    child=$!
    for signal in TERM HUP; do
        # shellcheck disable=SC2064 # The signal and the process are known now.
        trap "kill -$signal \$(container_pid $BASHPID)" $signal
    done
    # A trapped signal ends a wait early.
    while kill -0 $child 2>/dev/null; do wait $child; done
    wait $child
    exit
}

container_pid() {
    pgrep --parent "$(pgrep --parent "$1" --exact unshare)"
}

run_beside() {
    env -i "${image_variables[@]}" "$(command -v nsenter)" --target "$(container_pid "$1")" --mount --pid --root --wd \
        "${as_image_user[@]}" "${@:2}"
}
