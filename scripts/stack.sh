#!/usr/bin/env bash
# stack.sh NAME COMMAND...: runs a command with one OpenCL stack visible, installing it if need be.
# PoCL 7 and Intel's runtime come from conda-forge, into build-vendors.
source "$(dirname "$0")/common.sh"

# install_from_conda PACKAGE
install_from_conda() {
    prefix=$root/build-vendors/$stack
    export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
    [ ! -d "$OCL_ICD_VENDORS" ] || return 0
    local conda
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        exit_with_error "$stack comes from conda-forge, and needs micromamba, mamba or conda"
    print_status "Installing $1 into $prefix"
    "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2
}

select_names "pocl pocl7 intel rusticl oclgrind" "${1-}"
stack=$1
shift
case $stack in
pocl)
    install_packages pocl-opencl-icd
    export OCL_ICD_VENDORS=pocl.icd
    ;;
pocl7)
    install_from_conda "pocl-cpu=7"
    export LD_LIBRARY_PATH=$prefix/lib
    ;;
intel)
    install_from_conda intel-opencl-rt
    export LD_LIBRARY_PATH=$prefix/lib
    ;;
rusticl)
    install_packages mesa-opencl-icd
    export OCL_ICD_VENDORS=rusticl.icd LP_CL=1 RUSTICL_ENABLE=llvmpipe
    ;;
oclgrind)
    install_packages oclgrind
    export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so
    export OCLGRIND_DATA_RACES=1 OCLGRIND_CHECK_API=1 OCLGRIND_MAX_ERRORS=20 RAGGED_TEST_SMALL=1
    ;;
esac
exec "$@"
