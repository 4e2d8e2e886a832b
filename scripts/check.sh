#!/usr/bin/env bash
# The C tests, then the Python tests.
source "$(dirname "$0")/common.sh"

install_toolchain libcmocka-dev g++
configure_build build
run_make build check

install_packages python3
if python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    cd "$root"
    install_into_venv '.[test]'
    # One process builds each program once, and PoCL compiles a program again to save its binary.
    RAGGED_CACHE_DIR=off python -m pytest
else
    print_status "Skipping the Python tests, which need Python 3.11 or later"
fi
