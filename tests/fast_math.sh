#!/bin/sh
# Compiler flags that give up IEEE 754 semantics are a compile error.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

compile_with_flag() {
    # shellcheck disable=SC2086 # DOC_CC is a list of words
    $DOC_CC "$1" -I"$srcdir/include" -I"$srcdir/src" -c "$srcdir/src/base/error.c" \
        -o "$scratch/error.o" >"$out" 2>&1
}

compile_with_flag -O2 || fail "-O2 was rejected"
for flag in -ffast-math -ffinite-math-only -Ofast; do
    if compile_with_flag "$flag"; then
        fail "$flag was accepted"
    fi
    expect_output 'needs IEEE 754'
done
