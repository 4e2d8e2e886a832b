#!/usr/bin/env bash
# Builds the generate example and runs it from the caller's directory, with the caller's arguments.
source "$(dirname "$0")/common.sh"

install_toolchain
configure_build build
run_make build examples/generate/generate >&2
install_into_venv numpy huggingface_hub safetensors tokenizers >&2
exec python "$root/examples/generate/generate.py" --program "$root/build/examples/generate/generate" "$@"
