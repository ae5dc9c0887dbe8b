#!/bin/bash
# How the playground is served. tests/playground/ tests what it does.
source "$(dirname "$0")/lib.sh"

echo secret >tokens.txt
# CORS adds the most headers.
start_daemon --token-file tokens.txt --cors-origin https://example.com
origin=(-H 'Origin: https://example.com')

for accept in '*/*' '' application/json 'text/html;q=0' text/html5; do
    request / -H "Accept: $accept"
    check_contains "Accept: $accept gets the usage" "$status $(header Content-Type) $(header Vary) $reply" \
        '200 text/plain' Accept 'POST /v1/ops/{op}'
done

for accept in 'text/html,application/xml;q=0.9,*/*;q=0.8' 'image/png, TEXT/HTML; q=0.5'; do
    request / -H "Accept: $accept" "${origin[@]}"
    check "Accept: $accept gets the page" cmp reply.body "$root/server/playground/index.html"
    check_contains "which varies by Accept and Origin" "$(header Vary)" Accept Origin
done
check_contains "the policy allows nothing by default" "$(header Content-Security-Policy)" "default-src 'none'"
check_equal "and nothing unsafe" "$(header Content-Security-Policy | grep -c unsafe)" 0

declare -A types=([js]=text/javascript [css]=text/css [svg]=image/svg+xml)
for file in "$root"/server/playground/*.{js,css,svg}; do
    request "/playground/${file##*/}" "${origin[@]}"
    check_equal "${file##*/} is served as it is, with no token" \
        "$status $(header Content-Type) $(header X-Content-Type-Options) $(cmp reply.body "$file" 2>&1)" \
        "200 ${types[${file##*.}]}; charset=utf-8 nosniff "
done

request /playground/embed.sh
check_error "a file that is no part of the page" 404 not_found embed.sh
request /playground/../v1/ops --path-as-is
check_error "a path that leaves the folder needs the token" 401 unauthorized
request /playground/main.js -d 1 -H 'Authorization: Bearer secret'
check_error "a file takes no POST" 405 method_not_allowed

finish
