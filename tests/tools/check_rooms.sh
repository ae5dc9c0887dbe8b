#!/bin/bash
# Fails when a file under the current folder includes a header of a room above its own.
set -euo pipefail

# From the top down. Rooms on one line may use each other. "server" and "ops" are the files directly in them.
rooms='server
server/api
server/call
server/catalogue
server/upstream
server/regions
server/http
server/jobs
server/formats
server/settings server/log
server/text server/playground server/version.h server/clock.h
ops
ops/graph
ops/elementwise ops/reduce ops/layout ops/index ops/search ops/linear ops/image ops/vision ops/sparse
ops/kernels
ops/core
include/tensord'

grep -rnE --include='*.[ch]' --include='*.cpp' '^ *# *include' server ops include | ROOMS=$rooms awk -F'["<>]' '
    function room_of(path,    parts, count) {
        count = split(path, parts, "/")
        return count > 2 || (path in level) ? parts[1] "/" parts[2] : parts[1]
    }
    function refuse(reason) {
        print place[1] ":" place[2] ": " reason
        failed = 1
    }
    BEGIN {
        for (row = split(ENVIRON["ROOMS"], rows, "\n"); row > 0; row--)
            for (i = split(rows[row], names, " "); i > 0; i--) level[names[i]] = row
    }
    {
        split($1, place, ":")
        from = room_of(place[1])
        to = $2 ~ /^(server|ops)\// ? room_of($2) : "include/tensord"
        if (!(from in level) || !(to in level))
            refuse((from in level ? to : from) " is not among the rooms in tests/tools/check_rooms.sh")
        else if (level[to] < level[from])
            refuse(from " includes " $2 ", but " to " is above it")
        else if (from ~ /^server/ && to ~ /^ops/)
            refuse(from " includes " $2 ", but the server sees ops only through include/tensord")
        else if (from !~ /^server/ && $2 ~ /^(microhttpd|uv|jansson)[.\/_]/)
            refuse(from " includes " $2 ", a library that is for the server alone")
    }
    END { exit failed }'
