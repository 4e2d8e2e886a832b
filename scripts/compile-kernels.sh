#!/usr/bin/env bash
# compile-kernels.sh [PATTERN]: runs inspect_kernels.py on every program, with every value of its
# build options, or on the programs whose line of list_kernels.c matches PATTERN.
# LIBRARY_OBJECTS names the library's archive or object files, in place of those in build/.
# shellcheck disable=SC2086 # LIBRARY_OBJECTS is a list of words
source "$(dirname "$0")/common.sh"

install_toolchain clang-15 libclc-15 python3
if ! command -v ptxas >/dev/null; then
    install_into_venv nvidia-cuda-nvcc-cu12
    PATH=$(echo "$root"/build/venv/lib/python3*/site-packages/nvidia/cuda_nvcc/bin):$PATH
fi
if [ -z "${LIBRARY_OBJECTS-}" ]; then
    configure_build build
    run_make build python-library
    LIBRARY_OBJECTS=$root/build/.libs/libragged.a
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
descriptors=$(nm --defined-only $LIBRARY_OBJECTS |
    sed -En 's/.* [DR] (rg_[cg]pu_kernel_\w+)$/APPLY(\1)/p' | tr '\n' ' ')
cc -std=c11 -I"$root"/{include,src,} "-DRG_EACH_DESCRIPTOR(APPLY)=$descriptors" \
    "$root/scripts/list_kernels.c" $LIBRARY_OBJECTS -lm -ldl -pthread -o "$scratch/list_kernels"
"$scratch/list_kernels" | grep -E -- "${1-}" |
    CCACHE_DISABLE=1 python3 "$root/scripts/inspect_kernels.py" --jobs "$jobs" -
