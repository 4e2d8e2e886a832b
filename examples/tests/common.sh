# shellcheck shell=sh
# Shared by the tests of the examples and of the tool, which run from the build directory.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
out=$scratch/out

fail() {
    cat "$out"
    echo "FAILED: $*"
    exit 1
}

# expect_exit_status STATUS PROGRAM [ARGUMENT]...: runs a program of the build, and keeps its output in $out.
expect_exit_status() {
    expected_status=$1 program=./$2${EXEEXT-}
    shift 2
    status=0
    "$program" "$@" >"$scratch/raw" 2>&1 || status=$?
    tr -d '\r' <"$scratch/raw" >"$out"
    [ "$status" = "$expected_status" ] || fail "$program $* exited with $status, not $expected_status"
}

# expect_output PATTERN: the last output has a line that matches the extended regular expression.
expect_output() {
    grep -Eq -- "$1" "$out" || fail "no line matches: $1"
}

# The selector of the first OpenCL device that works, if there is one.
find_usable_device() {
    "./ragged${EXEEXT-}" devices --json |
        sed -n '/"usable": true/s/.*"selector": "\(opencl:[0-9]*\)".*/\1/p' | sed -n 1p
}

# run_without_opencl COMMAND...: as on a machine that has no driver.
run_without_opencl() (
    mkdir -p "$scratch/vendors"
    export OCL_ICD_VENDORS="$scratch/vendors"
    unset OCL_ICD_FILENAMES
    "$@"
)
