#!/bin/sh
# The tool's own options, and its commands devices, check and bench.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

expect_exit_status 0 ragged --version
expect_output '^ragged [0-9]+\.[0-9]+\.[0-9]+$'
expect_exit_status 2 ragged
expect_exit_status 2 ragged frobnicate
expect_output '"frobnicate" is not a command'

# The man page has every command and every option that --help has.
expect_exit_status 0 ragged --help
commands=$(sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p' "$out")
[ -n "$commands" ] || fail "--help lists no command"
sed 's/\\-/-/g' "${srcdir:-.}/src/cli/ragged.1" >"$scratch/man"
for command in $commands; do
    expect_exit_status 2 ragged "$command" --no-such-option
    expect_exit_status 0 ragged "$command" --help
    expect_output "^Usage: ragged $command"
    sed -n "/^.SS .ragged $command/,/^.S[SH]/p" "$scratch/man" >"$scratch/section"
    options=$(grep -Eo -- ' --[a-z][a-z-]*' "$out" | grep -v -- --help)
    for option in $options; do
        grep -q -- "$option" "$scratch/section" || fail "the man page lacks $command $option"
    done
done

expect_exit_status 0 ragged devices
expect_output '^host '
expect_exit_status 0 ragged devices --json
expect_output '^  \{"selector": "host", .*"kind": "host", .*"usable": true, "problem": null\},?$'
run_without_opencl expect_exit_status 0 ragged devices
expect_output '^No OpenCL device: .'
run_without_opencl expect_exit_status 0 ragged devices --json
expect_output '^\], "opencl_problem": ".+"\}$'

expect_exit_status 0 ragged check --device host --quick --strict
expect_output '^  masked_select +passed$'
expect_output '^host: [1-9][0-9] passed, 0 fell back, 0 failed'
expect_exit_status 0 ragged check --device host --quick --dtype ALL TOPK_MASK
expect_output '^host: 1 passed'
expect_exit_status 2 ragged check --dtype float8
expect_exit_status 2 ragged check no_such_operation
expect_exit_status 1 ragged check --device 'opencl:no such device'
expect_output 'cannot be used'

expect_exit_status 0 ragged bench --list
workloads=$(wc -l <"$out")
expect_exit_status 0 ragged bench --quick --device host --json
[ "$(grep -c '"device": "host", "seconds": [0-9]' "$out")" -eq "$workloads" ] ||
    fail "not every workload was timed"
expect_exit_status 0 ragged bench --quick --device host --seqlens '3, 0, 9' pad/large position_ids
expect_output '^pad/large +12, 3 seqs '
expect_output '^position_ids +12, 3 seqs '
expect_exit_status 0 ragged bench --quick --device host --seqlens 7 --mode batch --batch 5 unpad
expect_output '^unpad +35 x 512, 5 seqs '
expect_exit_status 0 ragged bench --quick --device host --seqlens 0,0 pad position_ids
expect_exit_status 2 ragged bench --quick --device host --seqlens 4k pad/large
expect_output '--seqlens: .*4k'
expect_exit_status 2 ragged bench --device host --seqlens 2000000000 --mode batch pad/large
expect_output 'the limit is'
expect_exit_status 2 ragged bench no_such_workload
expect_exit_status 2 ragged bench --threads 0
expect_exit_status 1 ragged bench --device 'opencl:no such device'

device=$(find_usable_device)
if [ -n "$device" ]; then
    expect_exit_status 0 ragged check --device "$device" --quick --strict nonzero
    expect_output "^$device: 1 passed, 0 fell back, 0 failed"
    expect_exit_status 0 ragged bench --quick --device "$device" --json nonzero
    expect_output "\"device\": \"$device\", \"seconds\": .*\"launches\": [1-9]"
    expect_exit_status 0 ragged bench --quick --device "$device" --profile nonzero
    expect_output '^  [a-z_0-9]+ +[0-9.]*[1-9][0-9.]* [num]s$'
    expect_exit_status 0 ragged bench --quick --device "$device" --profile --json nonzero
    expect_output '"kernels": \[\{"name": "[a-z_0-9]+", "seconds": [0-9].*\}\]\}$'
fi
