#!/usr/bin/env bash
# Builds the byte pipeline and runs it from the caller's directory, with the caller's arguments.
source "$(dirname "$0")/common.sh"

install_toolchain
configure_build build
run_make build examples/byte_pipeline examples/manual.txt >&2
exec "$root/build/examples/byte_pipeline" "$@"
