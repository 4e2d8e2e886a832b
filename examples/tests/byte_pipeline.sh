#!/bin/sh
# The main job on the host: its results, its input forms and its errors.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

run_on_host() {
    expect_exit_status 0 examples/byte_pipeline --device host "$@"
}

expect_exit_status 0 examples/tests/stages --block 96 --batch 7 --dim 5
expect_exit_status 0 examples/tests/stages --rule sample:1 --batch 1

# 13 + 21 bytes in the first document and 12 in the second.
printf 'One sentence\nand then another one\n\nA second 1.\n' >"$scratch/clean"
run_on_host "$scratch/clean" --rule topk:3
expect_output '^Result: 46 bytes, 2 blocks, 1 batches, 6 boundaries, '
expect_output 'untrained'
clean=$(grep '^Result' "$out")
run_on_host "$scratch/clean" --rule topk_percent:1 --block 30
expect_output '^Result: 46 bytes, 3 blocks, 1 batches, 46 boundaries, '
expect_output '^Sentence 2,'
expect_output '^  \|a\|n\|d\| \|t\|h\|e\|n\| \|a\|n\|o\|t\|h\|e\|r\| \|o\|n\|e$'

for form in \
    'One sentence\r\nand then another one\r\n\r\nA second 1.\r\n' \
    'One sentence\rand then another one\r\rA second 1.\r' \
    '\357\273\277One sentence\nand then another one\n\nA second 1.\n' \
    'One sentence\nand then another one\n\nA second 1.' \
    'One sentence \nand then another one\t\n  \n\n\nA second 1.\n\n'; do
    # shellcheck disable=SC2059
    printf "$form" >"$scratch/form"
    run_on_host "$scratch/form" --rule topk:3
    expect_output "^$clean\$"
done

# Wrapping loses no byte, for any line length relative to the block size.
awk 'BEGIN { for (n = 1; n <= 40; n++) { line = line "x"; print line } }' >"$scratch/steps"
for block in 3 4 8 9; do
    run_on_host "$scratch/steps" --block "$block"
    expect_output '^Result: 860 bytes, '
done

# Trailing spaces are trimmed before a line is wrapped, however many blocks they would fill.
run_on_host "$scratch/steps" --block 8
trimmed=$(grep '^Result' "$out")
for padding in 1 7 70000; do
    awk -v count="$padding" '{ printf "%s", $0; for (i = 0; i < count; i++) printf " "; print "\t" }' \
        "$scratch/steps" >"$scratch/padded"
    run_on_host "$scratch/padded" --block 8
    expect_output "^$trimmed\$"
done
awk 'BEGIN { printf "a"; for (i = 0; i < 70000; i++) printf " "; print "b" }' >"$scratch/interior"
run_on_host "$scratch/interior"
expect_output '^Result: 70003 bytes, '

# A shard ends at 8 MiB or at 262,144 sentences.
awk 'BEGIN { for (i = 0; i < 1000000; i++) printf "0123456789" }' >"$scratch/line"
run_on_host "$scratch/line" --dim 1
expect_output '^Result: 10000001 bytes, '
awk 'BEGIN { for (i = 0; i < 300000; i++) print "ab" }' >"$scratch/many"
run_on_host "$scratch/many" --dim 1
expect_output '^Result: 900000 bytes, '

for blank_text in '' '\n\n \n' '\357\273\277'; do
    # shellcheck disable=SC2059
    printf "$blank_text" >"$scratch/empty"
    run_on_host "$scratch/empty"
    expect_output '^Result: 0 bytes, 0 blocks'
done

expect_exit_status 1 examples/byte_pipeline "$scratch/missing"
expect_output 'cannot read .*missing: '
expect_exit_status 1 examples/byte_pipeline "$scratch"
expect_output 'cannot read '
printf '\377\376a\000' >"$scratch/wide"
expect_exit_status 1 examples/byte_pipeline "$scratch/wide"
expect_output 'UTF-16'
expect_exit_status 1 examples/byte_pipeline --device 'opencl:no such device'
expect_exit_status 2 examples/byte_pipeline --rule topk:many
expect_output '^--rule: '
expect_exit_status 2 examples/byte_pipeline --block 4k
expect_output '--block is "4k"'
expect_exit_status 2 examples/byte_pipeline --batch 65536 --block 65536
expect_output 'the limit is'
expect_exit_status 2 examples/byte_pipeline one two
expect_exit_status 0 examples/byte_pipeline --help

run_without_opencl expect_exit_status 0 examples/byte_pipeline
expect_output 'only plain C runs'
expect_output '^Result: [1-9]'
