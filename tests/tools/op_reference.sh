#!/bin/sh
# Prints the manual's op reference, as Markdown, from a running daemon's descriptions.
set -eu

if [ $# -ne 1 ]; then
    echo "usage: $0 URL   (such as http://localhost:8000)" >&2
    exit 2
fi
url=${1%/}

fetch() {
    curl --silent --show-error --fail --max-time 30 "$url$1"
}

print_tables() {
    printf '%s' "$1" | jq -r '
        def cell: . // "" | gsub("\\|"; "\\|");
        def code: "`\(.)`";
        def listed: if index("string") and index("bool") then "any dtype, `string` too" else map(code) | join(", ") end;
        def kind: .kind + ((.choices // .dtypes) | if . then ": " + listed else "" end);
        def fallback:
            if .required then "required"
            elif has("default") then .default | tostring | code
            else "optional" end;
        "\n### \(.name)\n\n\(.summary // "")\n",
        "| argument | kind | default | meaning |\n|---|---|---|---|",
        (.arguments[] | "| \(.name | code) | \(kind) | \(fallback) | \(.summary | cell) |"),
        "\n| result | meaning |\n|---|---|",
        (.results[] | "| \(.name | code) | \(.summary | cell) |")'
}

# The example is cut from the text, since jq would print 2.0 as 2 and round 64-bit integers.
print_example() {
    example=${2#*,\"example\":\{\"request\":}
    [ "$example" != "$2" ] || return 0
    example=${example%\}\}}
    request=$(printf '%s' "${example%,\"reply\":*}" | sed "s/'/'\\\\''/g")
    printf '\n%s\n' '```sh'
    printf "curl -d '%s' localhost:8000/v1/ops/%s\n" "$request" "$1"
    printf '# %s\n' "${example##*,\"reply\":}"
    printf '%s\n' '```'
}

ops=$(fetch /v1/ops)
cat <<'TEXT'
# Op reference

`tests/tools/op_reference.sh` generates this page from `GET /v1/ops`. To change it, edit the op's descriptor.

TEXT
families=$(printf '%s' "$ops" | jq -r '.ops[].family | select(. != "Pipelines")' | uniq)

# members FAMILY FILTER: applies the filter to the list of the family's names.
members() {
    printf '%s' "$ops" | jq -r --arg family "$1" "[.ops[] | select(.family == \$family).name] | $2"
}

printf '%s\n' '| family | ops |' '|---|---|'
printf '%s\n' "$families" | while read -r family; do
    # shellcheck disable=SC2016 # The backticks are Markdown.
    printf '| %s | %s |\n' "$family" "$(members "$family" 'map("[`\(.)`](#\(.))") | join(", ")')"
done

printf '%s\n' "$families" | while read -r family; do
    printf '\n## %s\n' "$family"
    for name in $(members "$family" '.[]'); do
        description=$(fetch "/v1/ops/$name")
        print_tables "$description"
        print_example "$name" "$description"
    done
done
