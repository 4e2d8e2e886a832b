#!/usr/bin/env bash
# The C tests under AddressSanitizer with UBSan, and the threaded ones under ThreadSanitizer.
source "$(dirname "$0")/common.sh"

select_names "address thread" "$@"
install_toolchain libcmocka-dev
# The sanitizers instrument only host code, so the programs that `check` built are valid here.
export RAGGED_CACHE_DIR=$test_cache_directory

# PoCL compiles several times slower in a sanitized process, so only these tests use a device.
device_tests=(src/cli/tests/tool.sh examples/tests/{byte_pipeline,small,devices}.sh
    examples/generate/test.sh tests/test_{boundary,boundary_errors,chunking}
    tests/robust/test_{lifetime,program_cache,buffer_flags,device_memory,threads,clblast}
    tests/robust/test_{allocation_faults,limited_devices})

for sanitizer in $selected; do
    dir=build-$sanitizer
    case $sanitizer in
    address)
        # One build of the kernels, for this processor: three take most of the stage's time.
        configure_build "$dir" --enable-werror --without-mpi --disable-dispatch \
            CFLAGS="-g1 -O1 -march=native -fsanitize=address,undefined -fno-sanitize-recover=all"
        # The LLVM in PoCL replaces a thread's signal stack, which the sanitizer would then free.
        export ASAN_OPTIONS=use_sigaltstack=0 UBSAN_OPTIONS=print_stacktrace=1
        export LSAN_OPTIONS=suppressions=$root/tests/robust/driver_leaks.txt:print_suppressions=0
        RAGGED_DEVICE=host run_make "$dir" check \
            TESTS="$(get_make_value "$dir" SUITE HOST_LAYER_SUITE)"
        run_make "$dir" check TESTS="${device_tests[*]}"
        ;;
    thread)
        configure_build "$dir" --enable-werror --without-mpi --disable-dispatch \
            CFLAGS="-g1 -O1 -fsanitize=thread"
        run_make "$dir" tests/robust/test_threads tests/robust/fault_layer.la
        TSAN_OPTIONS=halt_on_error=1:ignore_noninstrumented_modules=1 \
            "$root/$dir/tests/robust/test_threads"
        ;;
    esac
done
