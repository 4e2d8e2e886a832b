#!/bin/sh
# Compiles and runs every C block of the README and the manual. A block passes by exiting with 0,
# and by printing exactly what the "It prints:" block after it shows, if there is one. Each
# block must also compile as C++.
set -eu

output_directory=tests/docs.dir
rm -rf "$output_directory"
mkdir -p "$output_directory"

for page in "${srcdir:?}/README.md" "$srcdir"/docs/*.md; do
    awk -v stem="$output_directory/$(basename "$page" .md)" '
        /^```/ && fenced { fenced = 0; if (file) close(file); file = ""; next }
        /^```/ {
            fenced = 1
            if ($0 == "```c") { program = stem "-" NR; file = program ".c" }
            else if (last == "It prints:" && program) file = program ".expected"
            next
        }
        file { print > file }
        NF { last = $0 }' "$page"
done

count=0
for source in "$output_directory"/*.c; do
    program=${source%.c}
    libs=$DOC_LIBS
    if grep -q '<ragged/opencl.h>' "$source"; then
        if [ -z "$DOC_OPENCL_LIBS" ]; then
            echo "skipped $source: built without OpenCL"
            continue
        fi
        libs="$libs $DOC_OPENCL_LIBS"
    fi
    echo "== $source"
    # shellcheck disable=SC2086 # these variables are lists of words
    ./libtool --silent --tag=CC --mode=link $DOC_CC -std=c11 -Wall -Wextra -Werror \
        -I"$srcdir/include" -no-install -o "$program$EXEEXT" "$source" libragged.la $libs
    if [ -n "$DOC_CXX" ]; then
        "$DOC_CXX" -std=c++17 -Wall -Werror -fsyntax-only -I"$srcdir/include" -x c++ "$source"
    fi
    "$program$EXEEXT" > "$program.actual"
    if [ -f "$program.expected" ]; then
        diff -u "$program.expected" "$program.actual"
    fi
    count=$((count + 1))
done
rm -rf "$output_directory"
echo "$count examples ran"
[ "$count" -gt 0 ]
