#!/bin/bash
# Images as bodies, parts, strings and replies. The daemon writes the files that it then reads.
source "$(dirname "$0")/lib.sh"

mkdir served
cat >served/pixels.json <<'END'
{"arguments": [{"name": "photo", "dtype": "image"}], "steps": [{"op": "identity", "args": {"y": "$photo"}}]}
END
cat >served/stored.json <<'END'
{"arguments": [{"name": "image", "dtype": "image"}],
 "steps": [{"op": "decode_image", "args": {"x": "$image", "mode": "stored"}}]}
END
cat >served/nested.json <<'END'
{"arguments": [{"name": "photo", "dtype": "image"}], "steps": [{"pipeline": "stored", "args": {"image": "$photo"}}]}
END
cp "$root/config/pipelines/image_to_nchw.json" served
start_daemon --pipelines served --max-body 1M

# write FORMAT FILE JSON
write() {
    post "identity?format=$1" "$3"
    check_equal "$2 is written" "$status $(header Content-Type)" "200 image/$1"
    cp reply.body "$2"
}

# pixels SHAPE DATA
pixels() {
    echo "{\"y\":{\"dtype\":\"uint8\",\"shape\":[$1],\"data\":$2}}"
}

flag='[[[255,0,0],[0,0,255]]]' other='[[[1,2,3],[4,5,6]]]'
write png flag.png "$flag"
write png other.png "$other"
write png mask.png '[[true],[false]]'
write png deep.png '{"dtype":"uint16","data":[[0,257,65535]]}'
write jpeg grey.jpg '[[128,128]]'
gzip -k flag.png
text=$(base64 -w0 flag.png)

for body in @flag.png @flag.png.gz "$text" "data:image/png;base64,$text" "{\"photo\":\"$text\"}" \
    "{\"photo\":{\"b64\":\"$text\"}}" "{\"photo\":\"data:image/png;base64,$text\"}" \
    "{\"photo\":\"$(tr -d = <<<"$text" | tr +/ -_)\"}" "$(base64 flag.png | jq -Rs '{photo: .}')" "$flag"; do
    post pixels "$body"
    check_reply "an image as ${body:0:24}" "$(pixels 1,2,3 "$flag")"
done
for part in photo=@flag.png photo=@flag.png.gz 'photo=<flag.png' "photo=$text"; do
    request /v1/ops/pixels -F "$part"
    check_reply "an image as the part ${part:0:24}" "$(pixels 1,2,3 "$flag")"
done
post_raw 'pixels?format=json' flag.png uint8 "$(wc -c <flag.png)"
check_reply "an image as a list of bytes" "$(pixels 1,2,3 "$flag")"
post pixels @grey.jpg
check_reply "a grey JPEG is RGB" "$(pixels 1,2,3 '[[[128,128,128],[128,128,128]]]')"
post nested @mask.png
check_equal "a nested pipeline gets the file" "$(jq -c '.y.data | flatten' reply.body)" '[255,0]'
post nested @deep.png
check_equal "16 bits are kept" "$(jq -c '.y | [.dtype, (.data | flatten)]' reply.body)" '["uint16",[0,257,65535]]'
post 'image_to_nchw?mean=0&std=1' @flag.png
check_equal "image_to_nchw takes a file" "$(jq -c '.y.data | flatten | map(. + 0)' reply.body)" '[1,0,0,0,0,1]'

both=$(pixels 2,1,2,3 "[$flag,$other]")
request /v1/ops/pixels -F photo=@flag.png -F photo=@other.png
check_reply "a repeated part is a batch" "$both"
post image_batch "[\"$text\",\"$(base64 -w0 other.png)\"]"
check_reply "a list of strings is a batch" "$both"
request /v1/ops/pixels -F photo=@flag.png -F photo=@mask.png
check_error "a batch of two sizes" 400 invalid_argument 'image 1' '[2,1,3]' '[1,2,3]' resize_image
request /v2/models/pixels/infer --data-binary \
    "{\"inputs\":[{\"name\":\"photo\",\"datatype\":\"BYTES\",\"shape\":[2,1],\"data\":[\"$text\",\"$text\"]}]}"
check_equal "a column of BYTES is a batch" "$(jq -c '.outputs[0].shape' reply.body)" '[2,1,2,3]'

head -c -20 flag.png >cut.png
post pixels @cut.png
check_error "a cut-off file" 400 malformed_body "cut off"
request '/v1/ops/identity?y=@a' -F a=@flag.png -F b=@cut.png
check_reply "an unused file is not decoded" "$(pixels 1,2,3 "$flag")"
post pixels '{"photo":"photos/flag.png"}'
check_error "a path" 400 invalid_argument photo photos/flag.png base64
post pixels "{\"photo\":\"${text:0:60}*${text:60}\"}"
check_error "damaged base64" 400 malformed_body photo base64
post pixels '{"dtype":"float32","data":[[0.5]]}'
check_error "floats as an image" 400 invalid_argument 'photo must be an image' 'float32 [1,1]'
for file in flag.png grey.jpg; do
    tr -d '\0\r\n' <$file >stripped
    post pixels @stripped
    check_error "$file as curl -d sends it" 400 malformed_body --data-binary
done
unhex 474946383961010001000000003b >a.gif
post pixels @a.gif
check_error "a GIF body" 415 unsupported_format GIF 'JPEG, PNG or WebP'
request /v1/ops/pixels -F photo=@a.gif
check_error "a GIF part" 415 unsupported_format GIF 'JPEG, PNG or WebP'
post pixels "{\"photo\":\"$(base64 -w0 a.gif)\"}"
check_error "a GIF in base64" 415 unsupported_format GIF

post 'dilate?strides=499,499&format=png' '[[true,true],[true,true]]'
cp reply.body large.png
post shape @large.png
check_match "pixels within max_body" "$status $reply" '^200 .*\[500,500,3\]'
request /v1/ops/shape -F x=@large.png -F x=@large.png
check_error "the pixels of all parts count together" 413 too_large max_body

while IFS='|' read -r format body cause; do
    post "identity?format=$format" "$body"
    check_error "$body as $format" 406 not_acceptable "$cause"
done <<'END'
png|[[0.5]]|cast
png|[[1,256]]|[0,1] is 256
jpeg|{"dtype":"uint16","data":[[256]]}|0 to 255
png|[1,2]|[H,W]
png|[[[[1]]]]|squeeze
png|{"dtype":"uint8","shape":[0,2],"data":[]}|empty
jpeg|[[[1,2,3,4]]]|1 or 3 channels
png|{"a":[[1]],"b":[[2]]}|one tensor
png|[["a"]]|strings
webp|[[1]]|png, jpeg
END
while IFS='|' read -r accept type; do
    post identity "$flag" -H "Accept: $accept"
    check_equal "Accept: $accept" "$status $(header Content-Type)" "200 $type"
done <<'END'
image/png|image/png
image/jpeg, image/png;q=0.5|image/jpeg
image/*|image/png
image/webp|application/json
text/html,application/xml;q=0.9,image/avif,image/webp,image/png,image/svg+xml,*/*;q=0.8|application/json
text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2|application/json
END

request /v1/ops/pixels
check_equal "/v1/ops shows the dtype" "$(jq -c '.arguments[0].dtypes' reply.body)" '["image"]'
for op in pixels decode_image; do
    request /v2/models/$op
    check_equal "/v2 shows BYTES for $op" "$(jq -c '.inputs[0] | [.datatype, .shape]' reply.body)" '["BYTES",[-1]]'
done

cp flag.png served/logo.png
cat >served/logo.json <<'END'
{"constants": {"logo": "logo.png"}, "steps": [{"pipeline": "pixels", "args": {"photo": "$logo"}}]}
END
jq --arg text "$text" '.defaults.photo = $text' served/pixels.json >served/fallback.json
# The nested pipeline passes the file on unread, and the steps after it would reuse the memory of its bytes.
cat >served/computed.json <<'END'
{"arguments": ["x"], "results": {"y": "$late"}, "steps": [
  {"name": "bytes", "op": "cast", "args": {"x": "$x", "to": "uint8"}},
  {"name": "photo", "pipeline": "unread", "args": {"photo": "$bytes"}},
  {"name": "flipped", "op": "slice", "args": {"x": "$x", "starts": [-1], "ends": [-999], "steps": [-1]}},
  {"name": "other", "op": "cast", "args": {"x": "$flipped", "to": "uint8"}},
  {"name": "late", "pipeline": "both", "args": {"photo": "$photo", "other": "$other"}}]}
END
cat >served/unread.json <<'END'
{"arguments": [{"name": "photo", "dtype": "image"}], "steps": [{"op": "identity", "args": {"x": 1}}],
 "results": {"y": "$photo"}}
END
cat >served/both.json <<'END'
{"arguments": ["photo", "other"], "results": {"y": "$all.photo"},
 "steps": [{"name": "all", "op": "identity", "args": {"photo": "$photo", "other": "$other"}}]}
END
cat >served/direct.json <<'END'
{"arguments": ["x"], "steps": [{"name": "bytes", "op": "cast", "args": {"x": "$x", "to": "uint8"}},
  {"op": "resize_image", "args": {"x": "$bytes", "size": [1, 2]}}]}
END
start_daemon --pipelines served
for op in computed direct; do
    post $op "{\"dtype\":\"int16\",\"data\":$(od -An -v -tu1 flag.png | jq -sc .)}"
    check_reply "a file whose bytes a step computed, in $op" "$(pixels 1,2,3 "$flag")"
done
for op in logo fallback fallback; do
    post $op '{}'
    check_reply "a constant image in $op" "$(pixels 1,2,3 "$flag")"
done

finish
