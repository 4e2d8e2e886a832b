#!/usr/bin/env bash
# Runs the suite strictly on each OpenCL stack: the CPU and GPU kernels, then the GPU kernels at each
# work-group limit. RAGGED_KERNELS, GROUP_SIZES and PROGRAMS (such as "test_sort") narrow the run.
source "$(dirname "$0")/common.sh"

select_names "pocl pocl7 intel rusticl oclgrind" "$@"
install_toolchain libcmocka-dev
configure_build build
build_suite build
if [ -n "${PROGRAMS-}" ]; then
    read -ra suite <<<"$PROGRAMS"
    suite=("${suite[@]/#/tests/}")
fi
export RAGGED_DEVICE=opencl RAGGED_STRICT=1 RAGGED_CACHE_DIR=$test_cache_directory

# run_suite NAME: leaves its logs in build/logs/NAME.
run_suite() {
    rm -rf "$root/build/logs/$1" && mkdir -p "$root/build/logs/$1" && cd "$_" || return
    bash "$root/scripts/stack.sh" "$stack" sh "$root/scripts/run-tests.sh" "$jobs" "" \
        "${suite[@]/#/$root/build/}" || return
    # Oclgrind prints errors but does not change the exit status.
    ! grep -E -B 2 -A 8 -m 3 '^\s+Kernel: |^Oclgrind - |OCLGRIND FATAL' ./*.log
}

failed=()
for stack in $selected; do
    print_status "$stack"
    run_suite "$stack" || failed+=("$stack")
    for size in ${GROUP_SIZES-1 32 64 256}; do
        print_status "$stack, GPU kernels, work-groups of at most $size"
        RAGGED_KERNELS=gpu RAGGED_GROUP_SIZE=$size run_suite "$stack-$size" ||
            failed+=("$stack-$size")
    done
done
[ ${#failed[@]} -eq 0 ] || exit_with_error "failed on ${failed[*]}"
print_status "Passed on $selected"
