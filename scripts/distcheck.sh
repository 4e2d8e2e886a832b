#!/usr/bin/env bash
# make distcheck. Its build doubles as the check of clang and of --without-opencl.
source "$(dirname "$0")/common.sh"

install_toolchain libcmocka-dev clang
configure_build build
unset RAGGED_TEST_NEEDS_LAYER
run_make build distcheck \
    DISTCHECK_CONFIGURE_FLAGS="CC=clang CFLAGS=-O1 --enable-werror --without-opencl --without-mpi"

print_status "The archive holds every tracked file"
cd "$root"
missing_files=$(comm -23 <(git ls-files | grep -Ev '(^|/)\.' | sort) \
    <(tar -tf "build/$(get_make_value build distdir).tar.gz" | cut -d / -f 2- | sort))
[ -z "$missing_files" ] || exit_with_error "add these to EXTRA_DIST or to a program's sources: ${missing_files//$'\n'/ }"
