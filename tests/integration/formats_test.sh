#!/bin/bash
# Every dtype through every format, the choice of the reply's format, and piping.
source "$(dirname "$0")/lib.sh"

start_daemon

# check_dtype DTYPE PROTOCOL_NAME NUMPY_DESCR DATA HEX
check_dtype() {
    local tensor="{\"dtype\":\"$1\",\"shape\":[2],\"data\":$4}" format
    post identity "{\"dtype\":\"$2\",\"data\":$4}"
    check_reply "$1: json, spelt $2" "{\"x\":$tensor}"
    post 'identity?format=raw' "$tensor"
    check_equal "$1: json to raw" "$(header Tensor-Dtype) $(header Tensor-Shape) $(hex reply.body)" "$1 2 $5"
    unhex "$5" >tensor.raw
    post_raw 'identity?format=json' tensor.raw "$1" 2
    check_reply "$1: raw to json" "{\"x\":$tensor}"
    for format in npy npz; do
        post "identity?format=$format" "$tensor"
        if [[ $3 == none ]]; then
            check_error "$1: $format cannot hold it" 406 not_acceptable "$1"
            continue
        fi
        cp reply.body tensor.$format
        post 'identity?format=json' @tensor.$format
        check_reply "$1: through $format" "{\"x\":$tensor}"
    done
    [[ $3 == none ]] || check "$1: the .npy is NumPy's, byte for byte" cmp tensor.npy \
        <(npy_header "{'descr': '$3', 'fortran_order': False, 'shape': (2,), }" && unhex "$5")
}

check_dtype bool BOOL '|b1' '[true,false]' 0100
check_dtype int8 INT8 '|i1' '[-128,127]' 807f
check_dtype int16 INT16 '<i2' '[-32768,32767]' 0080ff7f
check_dtype int32 INT32 '<i4' '[-2147483648,2147483647]' 00000080ffffff7f
check_dtype int64 INT64 '<i8' '[-9223372036854775808,9223372036854775807]' 0000000000000080ffffffffffffff7f
check_dtype uint8 UINT8 '|u1' '[1,255]' 01ff
check_dtype uint16 UINT16 '<u2' '[1,65535]' 0100ffff
check_dtype uint32 UINT32 '<u4' '[1,4294967295]' 01000000ffffffff
check_dtype uint64 UINT64 '<u8' '[1,18446744073709551615]' 0100000000000000ffffffffffffffff
check_dtype float16 FP16 '<f2' '[0.1,"-Infinity"]' 662e00fc
check_dtype bfloat16 BF16 none '[0.1,"-Infinity"]' cd3d80ff
check_dtype float32 FP32 '<f4' '[0.1,"-Infinity"]' cdcccc3d000080ff
check_dtype float64 FP64 '<f8' '[0.1,"-Infinity"]' 9a9999999999b93f000000000000f0ff

unhex 0100a07f3412c0ff >nans.raw
post_raw 'dilate?strides=2' nans.raw float32 2
check_equal "NaN payloads are kept" "$(hex reply.body)" 0100a07f000000003412c0ff
unhex 0007 >bools.raw
post_raw 'dilate?strides=2' bools.raw bool 2
check_equal "a bool result holds 0 or 1" "$(hex reply.body)" 000001
printf '[1]' >text.raw
post_raw 'identity?format=json' text.raw uint8 3
check_reply "Tensor-Dtype turns recognition off" '{"x":{"dtype":"uint8","shape":[3],"data":[91,49,93]}}'
unhex 2a >scalar.raw
post_raw identity scalar.raw uint8 '[]'
check_equal "raw of rank 0" "$(header Tensor-Shape) $(hex reply.body)" '[] 2a'
post_raw identity /dev/null uint8 2,0
check_equal "raw with no elements" "$status $(header Tensor-Shape) [$reply]" '200 2,0 []'

{ npy_header "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }" && unhex 000100040002000500030006; } >x.npy
post 'identity?format=json' @x.npy -H 'Content-Type: application/json'
check_reply "a big-endian Fortran .npy, whatever its label" '{"x":{"dtype":"int16","shape":[2,3],"data":[[1,2,3],[4,5,6]]}}'

check_type() {
    check_equal "$1" "$status $(header Content-Type)" "200 application/$2"
}

post identity @x.npy
check_type "npy is answered as npy" x-npy
post identity @tensor.npz
check_type "npz is answered as npz" x-npz
post_raw identity text.raw uint8 3
check_type "raw is answered as raw" octet-stream
for type in json x-npy x-npz x-safetensors octet-stream; do
    post identity @x.npy -H "Accept: application/$type"
    check_type "Accept: application/$type" $type
done
post identity @x.npy -H 'Accept: text/html, application/x-npz;q=0.9, */*;q=0.1'
check_type "Accept with a list" x-npz
post 'identity?format=npy' 1 -H 'Accept: application/x-npz'
check_type "format= beats Accept" x-npy
post 'sparse_sort?shape=9,9,9' @x.npy
check_type "several results of an npy request come as npz" x-npz
post 'sparse_sort?shape=9,9,9&results=indices' @x.npy
check_type "results= brings them back to npy" x-npy
for format in npy raw; do
    post "sparse_sort?shape=9,9,9&format=$format" @x.npy
    check_error "format=$format for several results" 406 not_acceptable npz
done
post 'sparse_sort?shape=9,9,9' @x.npy -H 'Accept: application/x-npy'
check_error "Accept of npy for several results" 406 not_acceptable npz
post 'sparse_sort?shape=9,9,9' @x.npy -H 'Accept: application/x-npy, */*;q=0.8'
check_type "unless a wildcard allows another format" x-npz

# pipe OP[?QUERY]: posts the last reply.
pipe() {
    cp reply.body piped
    post "$1" @piped
}

for format in json npy npz safetensors; do
    post "dilate?strides=2&format=$format" '[5,6]'
    pipe 'argwhere?format=json'
    check_reply "a dense result pipes as $format" '{"indices":{"dtype":"int32","shape":[2,1],"data":[[0],[2]]}}'
done
for format in json npz safetensors scipy; do
    post "sparse_sort?format=$format" '{"indices":[[1,2],[0,1]],"values":[7,8],"shape":[2,3]}'
    pipe 'sparse_reshape?new_shape=6'
    pipe 'identity?format=json'
    check_equal "a sparse result pipes as $format" "$(jq -c 'map_values(.data)' reply.body)" \
        '{"indices":[[1],[5]],"values":[8,7],"shape":[6]}'
done

post 'identity?format=scipy' '{"indices":[[1,2]],"values":[7],"shape":[2,3]}'
pipe sparse_sort
check_equal "a SciPy file is answered as one" "$(grep -aom1 _is_array reply.body | head -1)" _is_array
cp reply.body sparse.npz
post sparse_sort @sparse.npz -H 'Accept: application/*'
check_equal "also under a wildcard" "$(grep -aom1 _is_array reply.body | head -1)" _is_array
pipe 'sparse_sort?results=values'
check_equal "or as a plain npz where SciPy cannot hold the results" "$(grep -ac _is_array reply.body)" 0
check_type "which has the same type" x-npz
post 'identity?format=scipy' '[1]'
check_error "format=scipy for a dense result" 406 not_acceptable "holds indices, values and shape"

spread='{"y":{"dtype":"int64","shape":[3],"data":[5,0,6]}}'
post 'identity?format=npz' '{"x":[5,6],"strides":[2]}'
pipe 'dilate?format=json'
check_reply "an attribute as a tensor in a file" "$spread"
post 'identity?format=npz' '{"A_eq":[5,6],"b_eq":[1]}'
pipe 'dilate?x=@A_eq&strides=2&format=json'
check_reply "x=@name picks from a file" "$spread"
post 'dilate?strides=2' @piped
check_error "without it, the file's names are unknown" 400 invalid_argument A_eq

finish
