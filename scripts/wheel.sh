#!/usr/bin/env bash
# Installs the Python package from a wheel and from a git URL, each into a new environment, and
# uses it outside the checkout: the README's example, the tool and the PyOpenCL examples.
source "$(dirname "$0")/common.sh"

select_names "wheel git" "$@"
install_toolchain git
configure_build build
install_into_venv pip
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export RAGGED_CACHE_DIR=$test_cache_directory PIP_DISABLE_PIP_VERSION_CHECK=1

awk '/^```/ { is_python = $0 == "```python"; next } is_python' "$root/README.md" >readme.py
[ -s readme.py ] || exit_with_error "README.md has no Python example"

for origin in $selected; do
    print_status "pip install from: $origin"
    python3 -m venv --without-pip "$origin"
    install=(pip --python "$origin/bin/python" install --quiet)
    case $origin in
    wheel)
        pip wheel --quiet --no-deps --wheel-dir wheels "$root"
        "${install[@]}" wheels/libragged-*.whl pyopencl
        for example in "$root"/examples/pyopencl_*.py; do
            cp "$example" .
            wheel/bin/python "${example##*/}"
        done
        ;;
    git)
        commit_working_tree "$scratch/repository"
        # This builds the whole library again, so it skips optimisation.
        env -u RAGGED_BUILD_DIR CFLAGS=-O0 "${install[@]}" "git+file://$scratch/repository"
        ;;
    esac
    "$origin/bin/python" readme.py
    [ "$("$origin/bin/ragged" layout size '(4,8)')" = 32 ] ||
        exit_with_error "the ragged tool installed from $origin does not work"
done
