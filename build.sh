#!/usr/bin/env bash
# One command for each common job. They wrap plain Autotools: see docs/building.md.
set -eu

usage() {
    cat <<'EOF'
Usage: ./build.sh COMMAND

  demo [FILE] [OPTION...]  run a text file through the byte pipeline on every device
  generate PROMPT...       continue prompts with GPT-2 on an OpenCL device; see generate --help
  check                    run the C and Python tests
  bundle                   make dist/ragged-bundle, for a machine with no build tools
  vendors [STACK...]       run the tests on pocl, pocl7, intel, rusticl and oclgrind
  cross [TARGET...]        build for windows and aarch64, and run the host tests there

Each command installs the Debian or Ubuntu packages that it lacks, with sudo apt-get unless it is run
as root, and builds what it needs.
EOF
}

case ${1-} in
demo | generate | check | bundle | vendors | cross) exec bash "$(dirname "$0")/scripts/$1.sh" "${@:2}" ;;
help | -h | --help) usage ;;
*)
    [ $# -eq 0 ] || echo "build.sh: unknown command '$1'" >&2
    usage >&2
    exit 2
    ;;
esac
