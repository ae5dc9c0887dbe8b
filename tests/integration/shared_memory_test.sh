#!/bin/bash
# Shared memory: its routes, its keys, tensors in it, and a client that changes it during jobs.
source "$(dirname "$0")/lib.sh"

prefix=/tensord-test-${scratch##*.}-
files=/dev/shm$prefix
routes=/v2/systemsharedmemory
meddler=''
trap '[[ -z $meddler ]] || kill "$meddler"; rm -rf "$files"* "${files%-}"; clean_up' EXIT

# register NAME KEY SIZE [OFFSET]
register() {
    request "$routes/region/$1/register" -d "{\"key\":\"$2\",\"byte_size\":$3,\"offset\":${4:-0}}"
}

# span REGION OFFSET SIZE
span() {
    echo "\"parameters\":{\"shared_memory_region\":\"$1\",\"shared_memory_offset\":$2,\"shared_memory_byte_size\":$3}"
}

# infer OP[?QUERY] DATATYPE SHAPE INPUT_SPAN [OUTPUT OUTPUT_SPAN]
infer() {
    local query='' rest='"parameters":{"binary_data_output":'${binary:-false}'}'
    [[ $1 != *\?* ]] || query="?${1#*\?}"
    [[ -z ${5:-} ]] || rest="\"outputs\":[{\"name\":\"$5\",$6}]"
    request "/v2/models/${1%%\?*}/infer$query" \
        -d "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"$2\",\"shape\":$3,$4}],$rest}"
}

check_data() {
    check_equal "$1" "$status $(jq -c '.outputs[0].data' reply.body)" "200 $2"
}

for bad in / /a/b ../x; do
    check_contains "the prefix $bad is refused" "$("$tensord" --shared-memory $bad --check 2>&1)" 'start of a key'
done

start_daemon
register a "${prefix}a" 1
check_error "it is off by default" 404 not_found '--shared-memory'

mkdir pipelines
# shellcheck disable=SC2016 # The dollars are the pipeline's.
echo '{"arguments":[{"name":"x","dtype":"uint8"}],"steps":[{"name":"flat","op":"reshape","args":{"x":"$x","shape":[-1]}},
    {"name":"found","op":"argwhere","args":{"x":"$flat"}}]}' >pipelines/viewed.json
start_daemon --shared-memory "$prefix" --max-memory 256M --workers 4 --pipelines pipelines --log-level warn
request /v2
check_contains "the extension is listed" "$reply" '"system_shared_memory"'

unhex ff0102030400020000000200000068690000000000000000000000000000000000 >"${files}a"
register a "${prefix}a" 32 1
check_reply "a region is registered" '{}'
request "$routes/region/a/status"
check_reply "its status" "[{\"name\":\"a\",\"key\":\"${prefix}a\",\"offset\":1,\"byte_size\":32}]"
request "$routes/region/b/status"
check_error "an unknown region's status" 404 not_found '"b"'

echo secret >"${files%-}"
ln -s "${files%-}" "${files}symlink"
ln "${files%-}" "${files}link"
mkfifo "${files}pipe"
mkdir "${files}folder"
truncate -s 1G "${files}huge"
while IFS='|' read -r http code fragment arguments; do
    # shellcheck disable=SC2086 # They are several words.
    register $arguments
    check_error "register ${arguments//$prefix/P}" "$http" "$code" "$fragment"
done <<END
400|invalid_argument|already registered|a ${prefix}a 1
400|invalid_argument|must start with|b ${prefix%-} 1
400|invalid_argument|no further slash|b ${prefix}folder/..${prefix%-} 1
400|invalid_argument|regular file|b ${prefix}symlink 1
400|invalid_argument|one link|b ${prefix}link 1
400|invalid_argument|regular file|b ${prefix}pipe 1
400|invalid_argument|regular file|b ${prefix}folder 1
400|invalid_argument|No such file|b ${prefix}absent 1
400|invalid_argument|beyond the 33 bytes|b ${prefix}a 33 1
400|invalid_argument|beyond the 33 bytes|b ${prefix}a 2 18446744073709551615
400|invalid_argument|at least 1|b ${prefix}a 0
400|invalid_argument|UTF-8|%FF ${prefix}a 1
400|invalid_argument|255 bytes|$(repeat 256 n) ${prefix}a 1
400|malformed_body|whole number|b ${prefix}a -1
413|too_large|max_memory|b ${prefix}huge 1073741824
END

infer identity INT16 '[2]' "$(span a 0 4)"
check_data "a misaligned input" '[513,1027]'
infer identity BOOL '[3]' "$(span a 3 3)"
check_data "any byte but 0 is true" '[true,false,true]'
infer identity BYTES '[2]' "$(span a 9 10)"
check_data "strings" '["hi",""]'
infer identity BYTES '[1]' "$(span a 9 6)" x "$(span a 19 7)"
check_contains "an output's place is in the reply" "$reply" "$(span a 19 6)"
infer transpose UINT8 '[2,2]' "$(span a 0 4)" y "$(span a 1 4)"
check_equal "outputs are written, even over the input" "$(hex "${files}a")" \
    ff0101030204020000000200000068690000000002000000686900000000000000
infer identity INT8 '[4]' "$(span a 0 4)" x "$(span a 8 3)"
check_error "an output that does not fit" 400 invalid_argument 'takes 4 bytes'
infer identity INT8 '[4]' "$(span a 0 5)"
check_error "an input of another size" 400 invalid_argument 'takes 4 bytes'
infer identity INT8 '[4]' "$(span a 18446744073709551614 4)"
check_error "an offset that would wrap" 400 invalid_argument 'beyond the 32 bytes'
infer identity INT8 '[4]' "$(span b 0 4)"
check_error "an unknown region" 400 invalid_argument '"b"'
infer identity INT8 '[1]' "\"data\":[1],$(span a 0 1)"
check_error "data beside a region" 400 invalid_argument 'neither'
post identity "{\"outputs\":[{\"name\":\"x\",\"datatype\":\"INT8\",\"shape\":[1],$(span a 0 1)}]}"
check_error "a model server's reply cannot name a region" 400 invalid_argument 'shared memory is off here'
rm "${files}a"
infer identity INT8 '[2]' "$(span a 0 2)"
check_data "an unlinked region goes on" '[1,1]'

size=$((2 << 20))
truncate -s $((2 * size)) "${files}b"
curl -s -d "{\"key\":\"${prefix}b\",\"byte_size\":1}" "$url$routes/region/r[1-1024]/register" >many.txt
check_contains "the 1,025th region is refused" "$(tail -n 1 many.txt)" '1024 regions'
request "$routes/status"
check_equal "all the others are listed" "$(jq length reply.body)" 1024
request "$routes/unregister" -X POST
request "$routes/status"
check_reply "all are unregistered at once" '[]'

register b "${prefix}b" $((2 * size))
truncate -s 4096 "${files}b"
infer transpose UINT8 '[1024,2048]' "$(span b 0 $size)" y "$(span b $size $size)"
check_error "a shrunk region" 400 invalid_argument '"b" has lost its pages'

# The region holds only zeros and ones, and the kept pages hold another request's marker.
head -c $size /dev/zero | tr '\0' '\1' >ones.bin
head -c $((4 * size)) /dev/zero | tr '\0' Z >marker.bin
meddle() {
    local least
    until [[ -e enough ]]; do
        # In the first rounds it only rewrites.
        least=3
        [[ ! -e destroy ]] || least=0
        case $((least + RANDOM % 24)) in
        0) truncate -s $((RANDOM * 64)) "${files}b" ;;
        1) rm -f "${files}b" ;;
        2) curl -s -o /dev/null -X POST "$url$routes/region/b/unregister" ;;
        ? | 1[0-3]) dd if=/dev/zero of="${files}b" bs=256K count=$((RANDOM % 8)) conv=notrunc status=none ;;
        *) dd if=ones.bin of="${files}b" bs=256K conv=notrunc status=none ;;
        esac
    done
}
meddle &
meddler=$!
calls=(transpose argwhere viewed 'sort?axis=1' 'dilate?strides=1,2' identity 'add?b=1')
binary=true outcomes=''
for ((round = 0; round < 16; round++)); do
    ((round != 8)) || touch destroy
    truncate -s $((2 * size)) "${files}b"
    curl -s -o /dev/null -H 'Tensor-Dtype: uint8' -H "Tensor-Shape: 2,$((2 * size))" --data-binary @marker.bin \
        "$url/v1/ops/transpose" --next -s -o /dev/null -X POST "$url$routes/unregister" \
        --next -s -o /dev/null -d "{\"key\":\"${prefix}b\",\"byte_size\":$((2 * size))}" "$url$routes/region/b/register"
    if ((round % 8 == 7)); then
        infer transpose UINT8 '[1024,2048]' "$(span b 0 $size)" y "$(span b $size $size)"
    else
        infer "${calls[round % 8]}" UINT8 '[1024,2048]' "$(span b 0 $size)"
    fi
    outcomes+=" $status"
    ! grep -qas ZZZZZZZZ reply.body "${files}b" || outcomes+=" marker"
done
touch enough
wait "$meddler"
meddler=''
check_match "a changing region spoils only its own requests" "$outcomes" '^( 200){8}( 200| 400){8}$'
check_serving "after it"

finish
