#!/bin/bash
# The check of `make lint` that includes point downward.
source "$(dirname "$0")/lib.sh"

checker=$root/tests/tools/check_rooms.sh

# verdict FILE HEADER: the output and the exit status for a tree with this one include.
verdict() {
    rm -rf server ops include
    mkdir -p server ops include "$(dirname "$1")"
    echo "#include $2" >"$1"
    "$checker"
    echo "status $?"
}

check "the source passes" env -C "$root" "$checker"
check_equal "a room may use one below" "$(verdict server/call/a.c '"server/formats/json/json.h"')" "status 0"
check_equal "a room may use one beside it" "$(verdict ops/sparse/a.c '"ops/index/lookup.h"')" "status 0"
check_equal "the server may use libuv" "$(verdict server/jobs/a.c '<uv.h>')" "status 0"
while read -r file header reason; do
    check_contains "$file may not include $header" "$(verdict "$file" "$header")" "$file:1: " "$reason" "status 1"
done <<'END'
server/formats/json/a.c "server/call/query.h" server/call is above it
server/api/a.h "server/server.h" server is above it
server/text/a.cpp "server/log/log.h" server/log is above it
ops/reduce/a.c "ops/graph/graph.h" ops/graph is above it
ops/graph/a.c "server/text/words.h" server/text is above it
include/tensord/a.h "ops/core/bind.h" ops/core is above it
server/call/a.c "ops/core/bind.h" only through include/tensord
ops/graph/a.c <uv.h> for the server alone
ops/index/a.c <jansson.h> for the server alone
include/tensord/a.h <microhttpd.h> for the server alone
server/attic/a.c <stdio.h> server/attic is not among the rooms
END

finish
