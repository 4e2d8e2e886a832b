#!/bin/sh
# run-tests.sh JOBS PREFIX PROGRAM...: runs test programs without make, each under the command
# PREFIX, which may be empty. Each leaves NAME.log in the current directory, and a failed one prints it.
set -eu
jobs=$1
export prefix="$2"
shift 2

# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs -P "$jobs" -I {} sh -c '
    log=${1##*/}.log
    $prefix "$1" >"$log" 2>&1
    case $? in
    0) echo "PASS: ${1##*/} ($(grep -c "^\[ *OK \]" "$log") passed," \
            "$(grep "^\[ *SKIPPED \]" "$log" | grep -v "listed below" | sort -u | wc -l) skipped)" ;;
    77) echo "SKIP: $1" ;;
    *) grep -v "^\[ *\(RUN\|OK\) *\]" "$log"; echo "FAIL: $1"; exit 1 ;;
    esac' - {}
