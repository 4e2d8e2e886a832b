#!/bin/sh
# The examples that need an OpenCL device and CLBlast.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

device=$(find_usable_device)
[ -n "$device" ] || {
    echo "SKIPPED: no working OpenCL device"
    exit 77
}

expect_exit_status 0 examples/byte_pipeline --device "$device" --batch 16
expect_output "^$device agrees with the host"
expect_exit_status 1 examples/tests/faulty_pipeline --device "$device" --batch 16
expect_output "^$device DISAGREES with the host, first in tiles, element 5,"

expect_exit_status 0 examples/own_queue
expect_output ' 0 wrong values, 0 waits'
