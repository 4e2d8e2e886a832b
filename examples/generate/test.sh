#!/bin/sh
# The generate example on a small seeded model, against plain C.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

[ -n "$(find_usable_device)" ] || exit 77
model=$scratch/model.bin
generate=examples/generate/generate

get_text() {
    grep -E '^[ 0-9]+$' "$out"
}

# More requests than the batch holds. One ends at the end token, one at the last position, and two
# prompts span several pages.
set -- 1,2,3 "$(seq -s , 20 54)" 96 7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,7,7 40,41 11,60,33,2
expect_exit_status 0 examples/generate/reference "$model" 20 "$@"
expected=$(get_text)
for batch in 1 3; do
    expect_exit_status 0 $generate --tokens 20 --batch $batch "$model" "$@"
    [ "$(get_text)" = "$expected" ] || fail "with --batch $batch, expected: $expected"
done

# A request samples the same tokens alone as in a batch, and other tokens with another seed.
sampling='--tokens 20 --temperature 3 --top-p 0.9 --top-k 40'
# shellcheck disable=SC2086
sample_last_request() {
    expect_exit_status 0 $generate $sampling --batch 3 "$@" 11,60,33,2
    get_text | tail -n 1 >"$scratch/sampled"
}
sample_last_request --seed 1 "$model"
alone=$(cat "$scratch/sampled")
sample_last_request --seed 2 "$model"
[ "$(cat "$scratch/sampled")" != "$alone" ] || fail "--seed has no effect"
RAGGED_KERNELS=gpu && export RAGGED_KERNELS
sample_last_request --seed 1 "$model" "$@"
[ "$(cat "$scratch/sampled")" = "$alone" ] || fail "alone, the last request gave: $alone"
# At most 12 launches, and two for each layer.
expect_output 'of 2 layers takes at most ([1-9]|1[0-6]) launches in libragged and 1 wait'

expect_exit_status 2 $generate "$model"
expect_exit_status 1 $generate "$model" 1,97
expect_output 'token ids below 97'
expect_exit_status 1 $generate "$model" "$(seq -s , 1 48)"
expect_output 'over 47 tokens'
expect_exit_status 1 $generate --top-p 1.5 "$model" 1
expect_output '--top-p is "1.5"'
head -c 1000 "$model" >"$scratch/truncated.bin"
expect_exit_status 1 $generate "$scratch/truncated.bin" 1
expect_output 'is truncated'
expect_exit_status 1 $generate "$0" 1
expect_output 'is not a model file'
