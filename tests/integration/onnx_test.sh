#!/bin/bash
# ONNX graphs in the daemon: posted, in the folder, with external data, and reloaded.
# shellcheck disable=SC2016 # A $ in single quotes is a pipeline's reference.
source "$(dirname "$0")/lib.sh"

# These print protobuf as hexadecimal digits.
varint() {
    local value=$1
    for (( ; value >= 128; value >>= 7)); do
        printf %02x $((value & 127 | 128))
    done
    printf %02x "$value"
}

# number FIELD VALUE
number() {
    varint $(($1 << 3)) && varint "$2"
}

# message FIELD DIGITS...
message() {
    local IFS=
    local content="${*:2}"
    varint $(($1 << 3 | 2)) && varint $((${#content} / 2)) && printf %s "$content"
}

# text FIELD TEXT
text() {
    message "$1" "$(printf %s "$2" | od -An -v -tx1 | tr -d ' \n')"
}

# port FIELD NAME: uint8 of shape [n,2].
port() {
    local shape
    shape=$(message 2 "$(message 1 "$(text 2 n)")" "$(message 1 "$(number 1 2)")")
    message "$1" "$(text 1 "$2")" "$(message 2 "$(message 1 "$(number 1 2)" "$shape")")"
}

# graph OP DATA: the file of out/0 = OP(input.1, w), where DATA holds w's two bytes.
graph() {
    local node weights
    node=$(message 1 "$(text 1 input.1)" "$(text 1 w)" "$(text 2 out/0)" "$(text 4 "$1")")
    weights=$(message 5 "$(number 1 2)" "$(number 2 2)" "$(text 8 w)" "$2")
    unhex "$(number 1 8)$(message 7 "$node" "$weights" "$(port 11 input.1)" "$(port 12 out/0)")$(message 8 "$(number 2 14)")"
}

# external PATH OFFSET
external() {
    message 13 "$(text 1 location)" "$(text 2 "$1")"
    message 13 "$(text 1 offset)" "$(text 2 "$2")"
    number 14 1
}

giving() {
    echo '{"out/0":{"dtype":"uint8","shape":[1,2],"data":[['"$1"']]}}'
}

post_graph() {
    request /v1/pipeline -F "pipeline=@$1" -F "input.1=${2:-[[10,20]]}"
}

mkdir -p good/data bad
graph Add "$(message 9 0102)" >good/inner.onnx
graph Add "$(external data/weights.txt 1)" >good/outer.onnx
printf '\0\3\4' >good/data/weights.txt
echo '{"arguments":["x"],"steps":[{"pipeline":"inner","args":{"input.1":"$x"}}]}' >good/caller.json
start_daemon --pipelines good

post_graph good/inner.onnx
check_reply "a posted graph runs" "$(giving 11,22)"
gzip <good/inner.onnx >inner.onnx.gz
post_graph inner.onnx.gz
check_reply "also when gzipped" "$(giving 11,22)"
post_graph good/inner.onnx '[[1,2,3]]'
check_error "its inputs are checked" 400 invalid_argument 'input.1 must be uint8 [n,2]' '[1,3]'
graph Conv "$(message 9 0102)" >bad/conv.onnx
post_graph bad/conv.onnx
check_error "an unsupported op is a 415" 415 unsupported_format 'unsupported ops: Conv'
head -c 40 good/inner.onnx >bad/cut.onnx
post_graph bad/cut.onnx
check_error "a damaged file is a 400 with its place" 400 malformed_body 'damaged at byte 2'

# Opening a named pipe for reading, even without blocking, would let this writer go on.
mkfifo good/data/pipe
(exec 3>good/data/pipe) &
writer=$!
for path in data/weights.txt data/pipe good/data/pipe "$PWD/good/data/pipe"; do
    graph Add "$(external "$path" 1)" >posted.onnx
    post_graph posted.onnx
    check_error "a posted graph may not name ${path#"$PWD"}" 400 invalid_argument 'only a graph of the folder may name a file'
done
check "and no file was opened" kill "$writer"
wait "$writer"

post inner '[[10,20]]'
check_reply "the folder's graph is an op" "$(giving 11,22)"
post outer '{"input.1":[[10,20]]}'
check_reply "its external data is read as bytes, whatever the suffix" "$(giving 13,24)"
post caller '[[10,20]]'
check_reply "a pipeline calls it" "$(giving 11,22)"
request /v2/models/inner
check_equal "its inputs and outputs are its signature" "$(jq -c '[.inputs[], .outputs[] | [.name, .datatype, .shape]]' reply.body)" \
    '[["input.1","UINT8",[-1,2]],["out/0","UINT8",[-1,2]]]'

serves() {
    post "$1" '[[10,20]]'
    [[ $reply == "$(giving "$2")" ]]
}

printf '\0\5\6' >good/data/weights.txt
graph Mul "$(message 9 0203)" >good/inner.onnx
kill -HUP "$daemon"
check "a reload sees new external data" eventually serves outer 15,26
check "and a new graph" serves caller 20,60

graph Add "$(external ../good/data/weights.txt 0)" >bad/escapes.onnx
graph Add "$(external missing.bin 0)" >bad/missing.onnx
graph Add "$(external short.bin 2)" >bad/short.onnx
graph Add "$(external short.bin 99999999999999999999)" >bad/offset.onnx
printf abc >bad/short.bin
cp good/inner.onnx bad/twin.onnx
echo '{"steps":[{"op":"identity","args":{"x":1}}]}' >bad/twin.json
"$tensord" --pipelines bad --check 2>check.log
check_equal "--check fails for bad graphs" $? 2
check_contains "and reports each" "$(<check.log)" \
    'conv.onnx: the ONNX graph cannot run here; unsupported ops: Conv' \
    'cut.onnx: the ONNX file is damaged at byte 2' \
    '../good/data/weights.txt: a path is relative to the folder' \
    'missing.bin: No such file or directory' \
    'it is 2 bytes from byte 2 of short.bin, which has only 3' \
    'the offset "99999999999999999999" is not a number of bytes' \
    'twin.onnx: twin.json is served as twin already'

finish
