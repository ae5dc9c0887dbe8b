#!/bin/bash
# Compressed bodies and forms as gzip and curl make them, and files that are not read.
source "$(dirname "$0")/lib.sh"

start_daemon --max-body 1M

# form OP[?QUERY] CURL_ARGUMENT...
form() {
    request "/v1/ops/$1" "${@:2}"
}

spread='{"y":{"dtype":"int64","shape":[3],"data":[5,0,6]}}'
printf '[5,\n 6]\n' >x.json
post 'identity?format=npy' @x.json
cp reply.body x.npy
post 'identity?format=npz' '{"x":[5,6],"strides":[2]}'
cp reply.body both.npz
gzip -k x.npy x.json

post identity @x.npy.gz
check "a .npy.gz is answered as npy" cmp reply.body x.npy
post 'dilate?strides=2' @x.json.gz -H 'Content-Encoding: gzip'
check_reply "Content-Encoding" "$spread"
head -c 2000000 /dev/zero | gzip >large.gz
post identity @large.gz
check_error "max_body holds for what is unpacked" 413 too_large max_body 1048576

for part in x=@x.npy x=@x.npy.gz x=@x.json 'x=<x.json' 'x=<x.npy' x=5,6; do
    form 'dilate?format=json' -F "$part" -F strides=2
    check_reply "-F $part" "$spread"
done
form 'dilate?format=json' -F file=@both.npz
check_reply "a part with several tensors" "$spread"
form 'dilate?strides=2' -F file=@x.json
check_reply "a lone file under any name" "$spread"
form identity -F x=@x.npy
check "a form is answered in its file's format" cmp reply.body x.npy
form argwhere -F x=0,1 -F index_dtype=int64
check_reply "a word as a part" '{"indices":{"dtype":"int64","shape":[1,1],"data":[[1]]}}'
unhex 0506 >x.raw
form 'identity?format=json' -F 'x=@x.raw;headers="Tensor-Dtype: int8";headers="Tensor-Shape: 2"'
check_reply "a raw part" '{"x":{"dtype":"int8","shape":[2],"data":[5,6]}}'
form dilate -F x=@x.npy -F x=1 -F strides=2
check_error "a repeated part" 400 invalid_argument x

tar czf x.tar.gz x.npy
form identity -F x=@x.tar.gz
check_error "a part that is not read" 415 unsupported_format 'part "x"' 'tar archive' npy

named='{"data":{"dtype":"int64","shape":[1],"data":[1]},"shape":{"dtype":"int64","shape":[],"data":2}}'
form identity -F 'data=[1]' -F shape=2
check_reply "a tensor named data" "$named"
post identity "$reply"
check_reply "its JSON can be posted back" "$named"

finish
