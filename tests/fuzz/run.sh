#!/usr/bin/env bash
# Builds the parsers' libFuzzer targets with clang under ASan and UBSan, and runs each.
#
#     tests/fuzz/run.sh [SECONDS [TARGET...]]
#
# The default is 10 seconds for each of tuple, layout, seqlen, rule and selector. The corpora and
# any input that fails stay in FUZZ_DIR (build-fuzz), so a later run resumes from them.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
seconds=${1:-10}
[ $# -eq 0 ] || shift
[ $# -gt 0 ] || set -- tuple layout seqlen rule selector
mkdir -p "${FUZZ_DIR:=$root/build-fuzz}/objects"
cd "$FUZZ_DIR"
rm -f objects/*.o
echo '#define _GNU_SOURCE 1' >config.h

compile_instrumented() {
    "${CLANG:-clang}" -std=c11 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
        -I. -I"$root/include" -I"$root/src" -I"$root" "$@"
}

# The parsers need no kernels, which would take minutes to build with sanitizers.
for source in "$root"/src/{base,layout,seqlens}/*.c "$root"/src/runtime/selector.c \
    "$root"/src/ops/boundary/rule.c; do
    name=${source#"$root/src/"}
    compile_instrumented -c "$source" -o "objects/${name//\//-}.o"
done
rm -f parsers.a
ar rcs parsers.a objects/*.o

for target; do
    compile_instrumented "$root/tests/fuzz/$target.c" parsers.a -lm -o "fuzz-$target"
    mkdir -p "corpus-$target"
    grep -n "^$target " "$root/tests/fuzz/seeds.txt" | while read -r line text; do
        printf %b "$text" >"corpus-$target/seed-${line%%:*}"
    done
    echo "Fuzzing $target"
    "./fuzz-$target" -max_total_time="$seconds" -timeout=10 -verbosity=0 -print_funcs=0 \
        -print_final_stats=1 "corpus-$target"
done
