#!/bin/bash
# Runs inside a bare system. It has no curl until `make test` installs it, so bash makes the first call.
set -euo pipefail

log=$(mktemp)
make run ARGS='--port 0' > >(tee "$log") 2>&1 &
run=$!
until port=$(sed -n 's/.*listening on http:[^ "]*:\([0-9]*\).*/\1/p' "$log") && [[ -n $port ]]; do
    if ! kill -0 $run 2>/dev/null; then
        echo "make run ended without serving" >&2
        exit 1
    fi
    sleep 1
done

exec {socket}<>"/dev/tcp/127.0.0.1/$port"
printf 'POST /v1/ops/argwhere HTTP/1.0\r\nHost: localhost\r\nContent-Length: 13\r\n\r\n[[0,1],[2,0]]' >&$socket
reply=$(timeout 60 tail -n 1 <&$socket)
echo "argwhere answers $reply"
[[ $reply == '{"indices":{"dtype":"int32","shape":[2,2],"data":[[0,1],[1,0]]}}' ]]
# make passes the signal on to the daemon.
kill -TERM $run
wait $run || true

make test
