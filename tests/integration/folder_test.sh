#!/bin/bash
# What a folder may hold: constants, their paths and memory, nested pipelines, and --check.
# shellcheck disable=SC2016 # A $ in single quotes is a pipeline's reference.
source "$(dirname "$0")/lib.sh"

# giving FILE_AS_JSON: a pipeline whose result y is that constant.
giving() {
    echo '{"constants":{"c":'"$1"'},"steps":[{"op":"identity","args":{"y":"$c"}}]}'
}

calling() {
    echo '{"arguments":["x"],"steps":[{"pipeline":"'"$1"'","args":{"x":"$x"}}]}'
}

# bytes_npy COUNT
bytes_npy() {
    npy_header "{'descr': '|u1', 'fortran_order': False, 'shape': ($1,), }"
    head -c "$1" /dev/zero
}

mkdir -p good/data bad deep large
start_daemon
for format in npy npz safetensors json; do
    post "identity?format=$format" '{"t":{"dtype":"int16","data":[4,5]}}'
    cp reply.body "good/data/t.$format"
    giving "\"data/t.$format\"" >"good/$format.json"
done
gzip <good/data/t.npy >good/t.npy.gz
giving '"t.npy.gz"' >good/gz.json
cp good/data/t.npy outside.npy
ln -s ../outside.npy good/link..npy
giving '"link..npy"' >good/linked.json
echo '{"a":[1,2],"b":{"dtype":"int16","data":[4,5]}}' >good/two.json
giving '{"file":"two.json","tensor":"b"}' >good/picked.json
echo '{"arguments":["x"],"constants":{"c":{"file":"two.json","tensor":"a"}},
       "steps":[{"op":"add","args":{"a":"$x","b":"$c"}}]}' >good/plus.json
printf '%s\n' '%%MatrixMarket matrix coordinate integer general' '2 2 1' '2 1 7' >good/m.mtx
echo '{"constants":{"m":"m.mtx"},"steps":[{"op":"sparse_to_dense",
       "args":{"indices":"$m.indices","values":"$m.values","shape":"$m.shape"}}]}' >good/dense.json
printf 'a\nb é\n' >good/clean.txt
printf '\xef\xbb\xbfa\r\nb é' >good/windows.txt
giving '"clean.txt"' >good/clean.json
giving '"windows.txt"' >good/windows.json
echo '{"labels":["only"],"ids":[1]}' >good/data/one_label.json
giving '{"file":"data/one_label.json","tensor":"labels"}' >good/one_label.json

start_daemon --pipelines good
for name in npy npz safetensors json gz linked picked; do
    post "$name" ''
    check_reply "a constant: $name" '{"y":{"dtype":"int16","shape":[2],"data":[4,5]}}'
done
for name in clean windows; do
    post "$name" ''
    check_reply "lines of text: $name" '{"y":{"dtype":"string","shape":[2],"data":["a","b é"]}}'
done
post one_label ''
check_reply "a list of one string" '{"y":{"dtype":"string","shape":[1],"data":["only"]}}'
post plus '{"dtype":"int8","data":[1,1]}'
check_equal "JSON's numbers stay untyped" "$(jq -c '.[] | [.dtype, .data]' reply.body)" '["int8",[2,3]]'
post dense ''
check_equal "a sparse file" "$(jq -c '.[].data' reply.body)" '[[0,0],[7,0]]'
post two ''
check_error "a constant's JSON file is no pipeline" 404 not_found
request /v1/pipeline -d "{\"pipeline\":$(calling plus),\"x\":[10,20]}"
check_equal "a posted pipeline calls one of the folder" "$(jq -c '.[].data' reply.body)" '[11,22]'
request /v1/pipeline -d "{\"pipeline\":$(calling argwhere),\"x\":1}"
check_error "and no built-in op by that key" 400 invalid_argument 'no pipeline "argwhere"' '"op"'
request /v1/pipeline -d "{\"pipeline\":$(giving '"clean.txt"')}"
check_error "it opens no file" 400 invalid_argument constants
check_contains "--check passes, with the port taken" "$("$tensord" --check --pipelines good --port "$port"; echo "status $?")" \
    'pipelines 12' 'status 0'

giving "\"$PWD/outside.npy\"" >bad/absolute.json
mkdir bad/sub
giving '"sub/../../outside.npy"' >bad/parent.json
giving '"nothing.npy"' >bad/missing.json
giving '"sub"' >bad/folder.json
mkfifo bad/pipe
giving '"pipe"' >bad/pipe.json
head -c -1 outside.npy >bad/cut.npy
giving '"cut.npy"' >bad/cut.json
: >bad/empty.txt
giving '"empty.txt"' >bad/empty.json
bytes_npy 9000000 >bad/huge.npy
giving '"huge.npy"' >bad/huge.json
repeat 4194305 ' ' >bad/long.json
calling hen >bad/egg.json
calling egg >bad/hen.json
calling self >bad/self.json
calling nobody >bad/lonely.json
echo '{"steps":[{"name":"first","op":"nonsense"}]}' >bad/step.json
output=$(timeout 60 "$tensord" --check --pipelines bad --max-memory 8M 2>&1)
check_equal "--check fails for a bad folder" $? 2
while IFS='|' read -ra fragments; do
    check_contains "and reports ${fragments[0]}" "$(grep "in bad, ${fragments[0]}:" <<<"$output")" "${fragments[@]}"
done <<'END'
absolute.json|outside.npy|relative to the folder
parent.json|relative to the folder
missing.json|nothing.npy|No such file
folder.json|not a regular file
pipe.json|not a regular file
cut.json|cut.npy|bytes
empty.json|empty.txt|is empty
huge.json|huge.npy|max_memory is 8388608
long.json|4194304
hen.json|cycle: egg calls hen calls egg
egg.json|hen.json
self.json|cycle: self calls self
lonely.json|no pipeline "nobody"
step.json|first|nonsense
END

# Chains are read from their start in one order of names, and from their end in the other.
for order in 'seq 11 43' 'seq 43 -1 11'; do
    mapfile -t numbers < <($order)
    for ((at = 0; at < 32; at++)); do
        calling "p${numbers[at + 1]}" >"deep/p${numbers[at]}.json"
    done
    echo '{"arguments":["x"],"steps":[{"op":"argwhere","args":{"x":"$x"}}]}' >"deep/p${numbers[32]}.json"
    check_match "of a chain of 33, only the start is refused" \
        "$("$tensord" --check --pipelines deep 2>&1 | grep 'in deep')" $'^[^\n]*'"p${numbers[0]}.json.*more than 32 deep"$'[^\n]*$'
    rm "deep/p${numbers[0]}.json"
    check "a chain of 32 loads" "$tensord" --check --pipelines deep
done

bytes_npy $((20 << 20)) >large/table.npy
ln -s table.npy large/alias.npy
giving '"table.npy"' >large/one.json
giving '"./alias.npy"' >large/other.json
start_daemon --pipelines large --max-memory 32M --memory-wait 100s
check_equal "a file is held once, against max_memory" "$(($(metric memory_constants_bytes) >> 20))" 20
check_equal "and not as a request's memory" "$(metric memory_used_bytes)" 0
post 'one?format=npy' ''
check "a reply borrows it, with no room for a copy" cmp reply.body large/table.npy
zeros $((11 << 20))
post_raw 'identity?format=raw' zeros.bin uint8 $((11 << 20))
check_equal "a lone job may have all the rest" "$status" 200
zeros $((13 << 20))
post_raw identity zeros.bin uint8 $((13 << 20))
check_error "a body that cannot fit beside constants" 413 too_large constants max_memory
post_raw identity zeros.bin uint8 $((13 << 20)) -H 'Transfer-Encoding: chunked'
check_error "a chunked one" 413 too_large 'constants hold'
post 'dilate?strides=2000000&format=npy' '[1,2]'
check_error "a result" 413 too_large 'constants hold'
kill -HUP "$daemon"
check "a reload shares an unchanged file" eventually metric_is 'reloads_total{outcome="done"}' 1
touch large/table.npy
kill -HUP "$daemon"
check "a changed one needs room for both versions" eventually grep -q 'table.npy.*max_memory.*being served holds' daemon.log

finish
