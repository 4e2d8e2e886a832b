#!/usr/bin/env bash
# Makes dist/ragged-bundle: programs, tests, their libraries, the Python package and the benchmark,
# in a directory that can move to any Linux machine with this processor type and a glibc no older.
source "$(dirname "$0")/common.sh"

install_toolchain libcmocka-dev
configure_build build
build_suite build

bundle=$root/dist/ragged-bundle
rm -rf "$bundle"
copy_programs build "$bundle/bin" ragged examples/{byte_pipeline,varlen_batch,kv_cache,own_queue}
copy_programs build "$bundle/tests" "${suite[@]}"
cp "$root"/{LICENSE,packaging/run.sh,scripts/run-tests.sh,build/examples/manual.txt} "$bundle"
mkdir -p "$bundle"/{bench/cases,lib,loader}
cp "$root"/bench/*.py "$bundle/bench"
cp "$root"/bench/cases/*.py "$bundle/bench/cases"
install_into_venv --no-deps --no-compile --target "$bundle/python" "$root"

# A driver must find the machine's own C and C++ libraries, and its own ICD loader if it has one.
cd "$bundle"
LD_LIBRARY_PATH=$root/build/.libs ldd bin/* tests/* | awk '$2 == "=>" { print $1, $3 }' | sort -u |
    while read -r name path; do
        case $name in
        libc.so* | libm.so* | libdl.so* | libpthread.so* | libstdc++.so* | libgcc_s.so*) ;;
        libOpenCL.so*) cp "$path" loader ;;
        *) cp "$path" lib ;;
        esac
    done
strip bin/* tests/* lib/*

megabytes=$(du -sm . | cut -f 1)
[ "$megabytes" -lt 50 ] || exit_with_error "the bundle takes $megabytes MB, and the limit is 50"
print_status "Made $bundle ($megabytes MB). Copy it anywhere and run its run.sh."
