#!/usr/bin/env bash
# Formatters, the layer check, linters and the type checker, on every tracked file.
source "$(dirname "$0")/common.sh"

select_names "format layers tidy python shell" "$@"
cd "$root"

# Each file once, with one set of flags. The host's inner loops are linted in their widest form.
run_clang_tidy() {
    install_toolchain clang-tidy libcmocka-dev libopenmpi-dev openmpi-bin
    configure_build build
    install_into_venv numpy
    local flags
    run_make build config.h
    read -ra flags <<<"$(get_make_value build LIBRARY_CPPFLAGS AVX512_CFLAGS MPI_CFLAGS)"
    flags+=(-std=c11 -I. -D_GNU_SOURCE=1 -DDEFAULT_TEXT='""' -DLAYER_PATH='""'
        -isystem "$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')"
        -isystem "$(python -c 'import numpy; print(numpy.get_include())')")
    git ls-files -z '*.c' | (cd build && xargs -0 -P "$jobs" -I {} \
        clang-tidy --quiet "$root/{}" -- "${flags[@]}") 2>&1 | sed '/ generated\.$/d'
}

for linter in $selected; do
    print_status "lint: $linter"
    case $linter in
    format)
        install_packages clang-format
        git ls-files -z '*.[ch]' '*.cl' '*.cpp' | xargs -0 clang-format --dry-run --Werror
        ;;
    layers)
        install_packages python3
        python3 scripts/check_layers.py
        ;;
    tidy) run_clang_tidy ;;
    python)
        install_into_venv numpy ruff mypy
        ruff check .
        ruff format --check .
        mypy
        ;;
    shell)
        install_packages shellcheck
        git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck --external-sources --source-path=scripts
        ;;
    esac
done
