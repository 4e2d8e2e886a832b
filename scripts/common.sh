# shellcheck shell=bash
# Sourced by every script: where the tree is, installing packages, configuring and building.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}

# The program cache of every test run, so that each OpenCL program is built once for all stages.
test_cache_directory=$root/build/test-cache

# Debian's ccache puts a link named after each compiler here.
[ ! -d /usr/lib/ccache ] || PATH=/usr/lib/ccache:$PATH

print_status() {
    printf '==> %s\n' "$*" >&2
}

exit_with_error() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# install_packages PACKAGE...: installs the Debian packages that are missing; elsewhere, names them.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        print_status "This needs your system's equivalents of these Debian packages: $*"
        return
    fi
    local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" -ne 0 ]; then
        command -v sudo >/dev/null || exit_with_error "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo "${as_root[@]}")
    fi
    print_status "Installing ${missing[*]}"
    # One unreachable third-party source fails the update, though the install may not need it.
    "${as_root[@]}" apt-get update -qq >&2 || print_status "Some package lists are out of date"
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# install_toolchain [PACKAGE...]
# shellcheck disable=SC2120
install_toolchain() {
    install_packages gcc libc6-dev make autoconf automake libtool pkg-config \
        ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev "$@"
}

# configure_build DIR [OPTION...]: prepares $root/DIR, unless it is up to date. With no options, a directory
# keeps those that it has. It is out of date after any package is installed.
configure_build() (
    build_directory=$1
    shift
    cd "$root"
    [[ -x configure && -f Makefile.in ]] || autoreconf --install >&2
    mkdir -p "$build_directory"
    cd "$build_directory"
    if [ -f Makefile ] && [[ $# -eq 0 || $* == "$(cat options.txt 2>/dev/null)" ]]; then
        [ /var/lib/dpkg/status -nt config.status ] || exit 0
        command=(./config.status --recheck)
    else
        printf '%s\n' "$*" >options.txt
        [ ! -f Makefile ] || make -s clean >/dev/null
        rm -f Makefile
        command=(../configure "$@")
    fi
    print_status "Configuring $build_directory"
    "${command[@]}" >configure.txt || exit_with_error "configure failed: see $PWD/config.log"
)

# run_make DIR [ARGUMENT...]: make on every core. A failed test prints its log.
run_make() {
    VERBOSE=1 make --no-print-directory -C "$root/$1" -j "$jobs" \
        TEST_CACHE_DIR="$test_cache_directory" "${@:2}"
}

# get_make_value DIR NAME...: the values of make variables, on one line.
get_make_value() {
    make -s --no-print-directory -C "$root/$1" Makefile >&2
    # shellcheck disable=SC2016
    printf 'value:\n\t@echo%s\n' "$(printf ' $(%s)' "${@:2}")" |
        make -s --no-print-directory -C "$root/$1" -f Makefile -f - value
}

# select_names "ALL..." [NAME...]: sets `selected` to the names, or to all when there is none.
select_names() {
    local name all=$1
    shift
    for name; do
        [[ " $all " == *" $name "* ]] || exit_with_error "unknown name '$name'; the choices are: $all"
    done
    # shellcheck disable=SC2034
    selected=${*:-$all}
}

# build_suite DIR: builds everything, and sets `suite` to the test programs that need no shell, no
# source tree and no particular driver.
build_suite() {
    read -ra suite <<<"$(get_make_value "$1" SUITE HOST_LAYER_SUITE)"
    suite=("${suite[@]/%/$(get_make_value "$1" EXEEXT)}")
    run_make "$1" all
    run_make "$1" "${suite[@]}"
}

# copy_programs DIR TO PROGRAM...: the programs themselves, in place of libtool's wrappers.
copy_programs() {
    mkdir -p "$2"
    (cd "$root/$1" && ./libtool --quiet --no-warnings --mode=install cp "${@:3}" "$2")
}

# commit_working_tree DIR: creates a git repository whose branch main holds the tracked files as
# they are now, so that a test of a git URL covers uncommitted changes.
commit_working_tree() {
    git init --quiet --initial-branch=main "$1"
    git -C "$root" ls-files -z | tar -C "$root" --null -T - -cf - | tar -C "$1" -xf -
    git -C "$1" add --all --force
    git -C "$1" -c user.name=test -c user.email=test@example.invalid commit --quiet -m Snapshot
}

# install_into_venv [PIP_ARGUMENT...]: enters the Python environment in build/venv, and installs into it.
# Installing this tree links in the library that build/ already has.
install_into_venv() {
    install_packages python3-venv python3-dev
    [ -x "$root/build/venv/bin/pip" ] || python3 -m venv "$root/build/venv"
    export PATH=$root/build/venv/bin:$PATH RAGGED_BUILD_DIR=$root/build
    pip install --quiet --disable-pip-version-check "$@"
}
