#!/bin/bash
# Bodies that do not fit on a line of a table: other encodings, deep nesting and damaged files.
source "$(dirname "$0")/lib.sh"

start_daemon

printf '{\r\n\t"x": [1,\r\n 2]\r\n}\r\n' >crlf.json
{ unhex efbbbf && cat crlf.json; } >utf8-bom.json
iconv -f UTF-8 -t UTF-16LE utf8-bom.json >utf16le.json
iconv -f UTF-8 -t UTF-16BE utf8-bom.json >utf16be.json
for file in crlf utf8-bom utf16le utf16be; do
    post identity @$file.json
    check_reply "JSON as $file" '{"x":{"dtype":"int64","shape":[2],"data":[1,2]}}'
done

post identity "$(repeat 32 '[')7$(repeat 32 ']')"
check_reply "rank 32" "{\"x\":{\"dtype\":\"int64\",\"shape\":[$(repeat 31 1,)1],\"data\":$(repeat 32 '[')7$(repeat 32 ']')}}"
post identity "$(repeat 33 '[')7$(repeat 33 ']')"
check_match "rank 33" "$status $reply" '^400 .*32'
for opening in '[' '{"x":' '{"data":' '[{"x":'; do
    repeat 200000 "$opening" >deep.json
    post identity @deep.json
    check_match "200000 levels of $opening" "$status $reply" '^400 .*"(malformed_body|invalid_argument)"'
done
printf '[1,2,3,4,\x005]' >nul.json
post identity @nul.json
check_error "a NUL in JSON" 400 malformed_body 'byte 9'
post argwhere ''
check_error "no body" 400 invalid_argument missing '"x"'

# check_cut_off FILE STEP: every STEP-th prefix, from the end of the format's signature on, is malformed.
check_cut_off() {
    local size wrong=''
    for ((size = $(wc -c <"$1") - 1; size >= 6; size -= $2)); do
        head -c $size "$1" >prefix
        post identity @prefix
        [[ "$status $reply" == '400 '*'"malformed_body"'* ]] || wrong+="$size bytes: $status $reply"$'\n'
    done
    check_equal "$1 cut off anywhere" "$wrong" ''
}

printf '{"x":{"dtype":"float32","shape":[2],"data":[1.5e3,"NaN"]}}' >whole.json
check_cut_off whole.json 1
for format in npy npz; do
    post "identity?format=$format" @whole.json
    cp reply.body whole.$format
    check_cut_off whole.$format 7
done

# post_npy DESCR SHAPE HEX
post_npy() {
    { npy_header "{'descr': $1, 'fortran_order': False, 'shape': $2, }" && unhex "$3"; } >made.npy
    post identity @made.npy
}

post_npy "'<c8'" '(1,)' 0000000000000000
check_error "a complex array" 415 unsupported_format complex
post_npy "'<U1'" '(1,)' 61000000
check_error "a string array" 415 unsupported_format string
post_npy "'|O'" '(1,)' 80044e2e
check_error "a pickled array" 415 unsupported_format pickle
post_npy "[('a', '|u1')]" '(1,)' 00
check_error "a structured array" 415 unsupported_format structured
post_npy "'|u1'" '(-1,)' 00
check_error "a negative dimension" 400 malformed_body
post_npy "'<f8'" '(1000000,)' 00
check_error "a header that promises more than there is" 400 malformed_body 8000000
post_npy "'<f8'" '(4294967296, 4294967296)' ''
check_match "a shape whose size wraps to 0" "$status $reply" '^(400|413) .*4294967296'

unhex 0102030405 >five.bin
post_raw identity five.bin int16 3
check_error "raw bytes that are too few" 400 malformed_body 5 6
post_raw identity five.bin int16 2
check_error "raw bytes that are too many" 400 malformed_body 5 4
post_raw identity five.bin complex64 1
check_error "a raw dtype that is not read" 415 unsupported_format complex64
post_raw identity five.bin uint8 five
check_match "a raw shape that is no shape" "$status $reply" '^400 .*Tensor-Shape'
unhex 474946383961010001000000003b >image.gif
post identity @image.gif
check_error "a format that is not read" 415 unsupported_format npy

finish
