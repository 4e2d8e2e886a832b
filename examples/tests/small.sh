#!/bin/sh
# The small examples check their own results.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

export RAGGED_STRICT=1 RAGGED_DEVICE
for RAGGED_DEVICE in host $(find_usable_device); do
    expect_exit_status 0 examples/varlen_batch
    expect_output '^cu_seqlens +0 3 3 8 10$'
    expect_exit_status 0 examples/kv_cache
    expect_output 'hold 8 5 10 tokens'
    expect_output "from the cache on $RAGGED_DEVICE"
done
