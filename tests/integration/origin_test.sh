#!/bin/bash
# Which web pages may send work.
source "$(dirname "$0")/lib.sh"

# check_pages NAME CURL_ARGUMENT...: reads lines of STATUS ORIGIN HOST [SEC_FETCH_SITE]. Every request goes to $url.
check_pages() {
    local expected origin host site
    while read -r expected origin host site; do
        post identity 1 -H "Origin: $origin" -H "Host: $host" -H "Sec-Fetch-Site: $site" "${@:2}"
        check_equal "$1: ${origin:0:60} at ${host:0:60} $site" "$status" "$expected"
    done
}

start_daemon
foreign=(-H 'Origin: https://app.example')
paths=(/v1/ops/identity /v1/pipeline /v2/models/identity{,/versions/1}/infer /v2/repository/index)
for path in "${paths[@]}"; do
    request "$path" -d 1 "${foreign[@]}"
    check_error "$path refuses another origin" 403 forbidden '"https://app.example"' --cors-origin
done
check_refusals forbidden ${#paths[@]}
check_equal "and counts them by status" "$(metric 'requests_total{op="identity",status="403"}')" 3
post identity 1 -H 'Origin: null'
check_error "a page with no origin is told to get one" 403 forbidden '"null"' 'over HTTP' --cors-origin
post identity 1 -H 'Origin: http://app.example' -H 'Host: app.example'
check_error "a name for loopback is told its ways out" 403 forbidden localhost --cors-origin --token-file
post identity 1 -H $'Origin: http://"\\\xff'"$(repeat 2000 x)"
check_error "an odd origin stays text" 403 forbidden $'http://"\\' --cors-origin
post identity 1 -H 'Origin: http://localhost' -H 'Host:' --http1.0
check_error "with no Host nothing is its own" 403 forbidden
request /v1/ops "${foreign[@]}"
check_equal "a GET is answered, but the page cannot read it" "$status/$(header Access-Control-Allow-Origin)" 200/
post identity 1 -H 'Host: app.example' -H 'Sec-Fetch-Site: cross-site'
check_equal "a request with no Origin is untouched" "$status" 200

post identity 1 "${foreign[@]}" -H 'Expect: 100-continue' --expect100-timeout 30
check_equal "no body is invited" "$(grep -o '^HTTP/1.1 ...' reply.headers)" 'HTTP/1.1 403'
connect
send_head "$socket" identity 1000000 'Origin: https://app.example'
head -c 999999 /dev/zero >&"$socket"
eventually has_read_everything
check_equal "a body that comes anyway is not stored" "$(metric memory_used_bytes)" 0
printf 1 >&"$socket"
receive "$socket"
check_error "and its sender gets the error" 403 forbidden

long=$(repeat 300 1)
check_pages "on loopback" <<END
200 http://localhost:8000 localhost:8000
200 HTTP://LocalHost:8000 localHOST:8000
200 http://127.0.0.1:8000 127.0.0.1:8000
200 http://192.0.2.7:8000 192.0.2.7:8000
200 http://[::1]:8000 [::1]:8000
200 http://[2001:DB8::80] [2001:db8::80]:80
200 http://localhost localhost:80
200 http://localhost:80 localhost
200 https://localhost localhost:443
200 https://localhost:8443 localhost:8443
403 http://localhost localhost:443
403 https://localhost localhost:80
403 http://localhost:3000 localhost:8000
403 http://localhost:800 localhost:8000
403 http://localhost localhost:8000
403 http://localhost:8000 127.0.0.1:8000
403 http://[::1]:3000 [::1]:8000
403 ftp://localhost:8000 localhost:8000
403 localhost:8000 localhost:8000
403 http://localhost:8000/ localhost:8000
403 null null
403 null localhost:8000 same-origin
403 http://app.example:8000 app.example:8000
403 http://localhost.app.example localhost.app.example
403 http://127.0.0.1.app.example 127.0.0.1.app.example
403 http://[app.example] [app.example]
403 http://$long $long
200 https://app.example app.example same-origin
200 https://app.example 127.0.0.1:8000 same-origin
403 https://app.example localhost:8000 cross-site
403 http://localhost:3000 localhost:8000 same-site
403 http://localhost localhost cross-site
END

named_pages='200 http://app.example:8000 app.example:8000
200 https://app.example app.example
403 http://other.example:8000 app.example:8000
403 null app.example'
echo secret >tokens
start_daemon --token-file tokens
check_pages "with a token" -H 'Authorization: Bearer secret' <<<"$named_pages"
post identity 1 -H "Origin: $url"
check_error "its own page still needs the token" 401 unauthorized
start_daemon --host 0.0.0.0
url=http://127.0.0.1:$port
check_pages "beyond loopback" <<<"$named_pages"

start_daemon --cors-origin https://App.example:443
check_pages "with cors_origin" <<'END'
200 http://localhost:8000 localhost:8000
403 http://app.example localhost:8000
403 https://app.example:8443 localhost:8000
403 https://app.example.org localhost:8000
403 null localhost:8000
200 https://app.example other.example cross-site
END
check_equal "which may read the reply" "$(header Access-Control-Allow-Origin)" https://app.example
start_daemon --cors-origin '*'
check_pages "with *" <<'END'
200 https://app.example localhost:8000 cross-site
200 null localhost:8000
END

finish
