#!/bin/bash
# Matrix Market in and out, and text files as other systems save them.
source "$(dirname "$0")/lib.sh"

start_daemon

printf '%s\n' '%%MatrixMarket matrix coordinate integer symmetric' '2 2 2' '2 1 7' '2 2 5' >a.mtx
sorted=$(printf '%s\n' '%%MatrixMarket matrix coordinate integer general' '2 2 3' '1 2 7' '2 1 7' '2 2 5')
post sparse_sort @a.mtx
check_reply "the reply is in the request's format" "$sorted"
check_equal "with its media type" "$(header Content-Type)" text/x-matrix-market

post 'sparse_reshape?new_shape=4' @a.mtx
check_equal "a result of another rank falls back" "$(header Content-Type)" application/x-npz
post 'sparse_reshape?new_shape=4&format=mtx' @a.mtx
check_error "unless mtx was asked for" 406 not_acceptable 'rank 2' format=scipy
post 'sparse_to_csr?format=mtx' @a.mtx
check_error "CSR is sent to SciPy's format" 406 not_acceptable format=scipy
post 'identity?format=mtx' '[1,2]'
check_error "and a dense result to npz" 406 not_acceptable format=npz

post identity '[[1,2],[3,4]]' -H 'Accept: text/x-matrix-market'
check_reply "a dense result is an array" "$(printf '%s\n' '%%MatrixMarket matrix array integer general' '2 2' 1 3 2 4)"

sed 's/ 7/ 7,5/' a.mtx >comma.mtx
post identity @comma.mtx
check_error "a decimal comma" 400 malformed_body 'line 3' '7,5' 'decimal comma'

printf '%s\n' '{' '"indices": [[1, 0], [1, 1], [0, 1]],' '"values": [7, 5, 7],' '"shape": [2, 2]' '}' >a.json

# check_saved NAME FILTER...
check_saved() {
    local file
    for file in a.mtx a.json; do
        "${@:2}" <"$file" >saved
        post 'sparse_sort?format=mtx' @saved
        check_reply "$file with $1" "$sorted"
    done
}

check_saved "a byte-order mark" sed '1s/^/\xef\xbb\xbf/'
check_saved "CRLF" sed 's/$/\r/'
check_saved "CR" tr '\n' '\r'
check_saved "UTF-16 and a mark" iconv -f UTF-8 -t UTF-16
check_saved "blank lines" sed 's/^/\n \n/'
check_saved "tabs and odd spacing" sed 's/ /\t  /g; s/.*/  & /'
check_saved "no final newline" head -c -1

finish
