#!/bin/sh
# scripts/check_layers.py reports each kind of violation in a small mock tree.
# shellcheck source=examples/tests/common.sh
. "${srcdir:-.}/examples/tests/common.sh"

python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' || exit 77

# check_mock_tree FILE INCLUDED...: checks a tree in which each FILE includes its INCLUDED.
check_mock_tree() {
    rm -rf "$scratch/tree"
    while [ $# -gt 0 ]; do
        mkdir -p "$scratch/tree/${1%/*}" "$scratch/tree/${2%/*}"
        touch "$scratch/tree/$2"
        echo "#include \"$2\"" >>"$scratch/tree/$1"
        shift 2
    done
    python3 "${srcdir:-.}/scripts/check_layers.py" "$scratch/tree" >"$out" 2>&1
}

# expect_violation PATTERN FILE INCLUDED...
expect_violation() {
    pattern=$1
    shift
    if check_mock_tree "$@"; then
        fail "accepted $*"
    fi
    expect_output "$pattern"
}

check_mock_tree src/ops/a.c src/base/b.h src/base/b.h cl/common/c.h || fail "rejected a valid tree"
expect_violation 'src/ops is above src/base' src/base/a.c src/ops/b.h
expect_violation 'private to src/backend' src/runtime/a.c src/backend/host/b.h
expect_violation 'only the public API' src/cli/a.c src/base/b.h
expect_violation 'in no layer' src/other/a.c src/base/b.h
expect_violation 'cycle' src/base/a.h src/base/b.h src/base/b.h src/base/a.h
expect_violation 'cycle' cl/cpu/a.h cl/gpu/b.h cl/gpu/c.h cl/cpu/d.h
