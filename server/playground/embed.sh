#!/bin/sh
# Usage: embed.sh FILE...
# Prints the C source of the table in files.h.
set -eu

echo '#include "server/playground/files.h"'
echo 'const playground_file playground_files[] = {'
for file; do
    case $file in
    *.html) type=text/html ;;
    *.css) type=text/css ;;
    *.js) type=text/javascript ;;
    *.svg) type=image/svg+xml ;;
    *)
        echo "$0: no media type is known for $file" >&2
        exit 1
        ;;
    esac
    bytes=$(od -An -v -tx1 "$file")
    echo "{\"${file##*/}\", \"$type; charset=utf-8\", \"\""
    echo "$bytes" | sed 's/ /\\x/g; s/.*/"&"/'
    echo '},'
done
echo '{0}};'
