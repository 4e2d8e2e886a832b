#!/bin/sh
# How the ICD loader and CLBlast are found, and what a failure to load them reports.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

[ "$(uname)" = Linux ] && [ -z "${EXEEXT-}" ] || exit 77
device=$(find_usable_device)
[ -n "$device" ] || exit 77

# expect_device_error PATTERN: no OpenCL device can be selected, and the error matches PATTERN.
expect_device_error() {
    expect_exit_status 1 examples/byte_pipeline --device opencl
    expect_output "$1"
}

export RAGGED_OPENCL_LIBRARY="$scratch/missing.so"
expect_device_error 'ICD loader: .*/missing.so: .*No such file.*RAGGED_OPENCL_LIBRARY'
RAGGED_OPENCL_LIBRARY=libm.so.6
expect_device_error 'ICD loader has no function clGetPlatformIDs'
RAGGED_OPENCL_LIBRARY=libOpenCL.so
[ "$(find_usable_device)" = "$device" ] || fail "RAGGED_OPENCL_LIBRARY=libOpenCL.so was not loaded"
unset RAGGED_OPENCL_LIBRARY

# With libOpenCL.so.1 unloadable, the unversioned name is tried next.
mkdir "$scratch/lib"
echo 'not a library' >"$scratch/lib/libOpenCL.so.1"
(
    export LD_LIBRARY_PATH="$scratch/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
    [ "$(find_usable_device)" = "$device" ] || fail "libOpenCL.so was not tried"
    cp "$scratch/lib/libOpenCL.so.1" "$scratch/lib/libOpenCL.so"
    expect_device_error 'libOpenCL.so.1: .*; .*libOpenCL.so: .*RAGGED_OPENCL_LIBRARY'
)

export RAGGED_CLBLAST_LIBRARY="$scratch/missing.so"
expect_exit_status 1 examples/byte_pipeline --device "$device" --batch 16
expect_output 'CLBlast: .*/missing.so: .*No such file.*RAGGED_CLBLAST_LIBRARY'
