#!/usr/bin/env bash
# Builds an application that takes libragged through CMake's FetchContent from a local git URL:
# natively as a static library, and with a mingw-w64 toolchain file as a DLL.
source "$(dirname "$0")/common.sh"

select_names "native windows" "$@"
install_toolchain cmake git
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
commit_working_tree "$scratch/repository"
export RAGGED_CACHE_DIR=$test_cache_directory

# build_consumer NAME [CMAKE_OPTION...]: the other stages build optimised code, so this one need not.
build_consumer() {
    print_status "FetchContent: $1"
    cmake -S "$root/packaging/subproject" -B "$scratch/$1" -DRAGGED_COMMIT=main \
        -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0 \
        -DRAGGED_URL="file://$scratch/repository" "${@:2}" >/dev/null
    cmake --build "$scratch/$1" --parallel "$jobs" >/dev/null
}

for target in $selected; do
    case $target in
    native)
        build_consumer native
        for isa in baseline avx2 avx512; do
            RAGGED_DEVICE=host RAGGED_ISA=$isa "$scratch/native/consumer"
        done
        RAGGED_DEVICE=opencl RAGGED_STRICT=1 "$scratch/native/consumer"
        ;;
    windows)
        install_packages gcc-mingw-w64-x86-64-posix
        mkdir "$scratch/include"
        cp -R /usr/include/CL "$scratch/include"
        # `./build.sh cross windows` builds and runs the other instruction sets.
        build_consumer windows -DCMAKE_TOOLCHAIN_FILE="$root/packaging/mingw-w64.cmake" \
            -DOpenCL_INCLUDE_DIR="$scratch/include" -DBUILD_SHARED_LIBS=ON -DRAGGED_DISPATCH=OFF
        [[ $(x86_64-w64-mingw32-objdump -p "$scratch/windows/consumer.exe") == *libragged.dll* ]] ||
            exit_with_error "consumer.exe does not import libragged.dll"
        [[ $(x86_64-w64-mingw32-objdump -p "$scratch/windows/_deps/ragged-build/libragged.dll") == \
            *rg_opencl_wrap* ]] || exit_with_error "libragged.dll does not export rg_opencl_wrap"
        ;;
    esac
done
