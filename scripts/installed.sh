#!/usr/bin/env bash
# Installs into a temporary directory and uses the result as an application would. The directory is not
# the configured prefix, so this also shows that an installation can move.
# shellcheck disable=SC2046,SC2086
source "$(dirname "$0")/common.sh"

install_toolchain g++ cmake opencl-clhpp-headers
configure_build build
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
run_make build -s install DESTDIR="$scratch/stage" >/dev/null
prefix=$scratch/stage$(get_make_value build prefix)
lib=$scratch/stage$(get_make_value build libdir)
consumer=$root/packaging/consumer
strict="-Wall -Wextra -Wpedantic -Werror"
export PKG_CONFIG_PATH=$lib/pkgconfig RAGGED_CACHE_DIR=$test_cache_directory
cd "$scratch"

get_flags() {
    pkg-config --define-variable=prefix="$prefix" --cflags --libs "$@" ragged
}

run_shared() {
    [[ $(readelf -d "$1") == *libragged.so.* ]] || exit_with_error "$1 does not use the shared library"
    LD_LIBRARY_PATH=$lib "$@"
}

run_static() {
    [[ $(readelf -d "$1") != *libragged.so* ]] || exit_with_error "$1 uses the shared library"
    "$@"
}

print_status "The library exports what its headers declare, and nothing else"
diff <(cat "$prefix"/include/ragged/*.h | tr '\n' ' ' | grep -oP 'RG_(VIEW_)?API [^(;#]*\b\Krg_\w+(?=\()' | sort) \
    <(nm -D --defined-only "$lib/libragged.so" | cut -d ' ' -f 3 | sort)
if nm -g --defined-only "$lib/libragged.a" | grep -P '^\w+ \w (?!rg_)'; then
    exit_with_error "these symbols of the static library could clash with an application's"
fi

print_status "Each header compiles alone"
for header in "$prefix"/include/ragged/*.h; do
    cc -std=c11 $strict -fsyntax-only -x c "$header"
    c++ -std=c++11 $strict -fsyntax-only -x c++ "$header"
done

print_status "The OpenCL header works beside opencl.hpp"
c++ -std=c++11 -Wall -Werror -fsyntax-only -I"$prefix/include" "$consumer/opencl_hpp.cpp"

print_status "C and C++ through pkg-config, shared and static"
for compile in "cc -std=c11 -x c" "c++ -std=c++11 -x c++"; do
    $compile $strict "$consumer/consumer.c" -o shared $(get_flags)
    run_shared ./shared
    $compile $strict "$consumer/consumer.c" -o static $(get_flags --static | sed s/-lragged/-l:libragged.a/)
    run_static ./static
done

print_status "C and C++ through CMake, shared and static"
cmake -S "$consumer" -B cmake -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build cmake --parallel "$jobs" >/dev/null
for language in c cxx; do
    run_shared cmake/${language}_ragged
    run_shared cmake/${language}_shared
    run_static cmake/${language}_static
done

print_status "The examples and the tool"
cp -R "$root/examples" .
cc examples/varlen_batch.c -o varlen_batch $(get_flags)
cc examples/kv_cache.c -o kv_cache $(get_flags)
cc examples/own_queue.c -o own_queue $(get_flags) $(get_make_value build CLBLAST_LIBS) -lm
cc examples/byte_pipeline.c examples/pipeline/*.c -o byte_pipeline $(get_flags) -lm
for example in varlen_batch kv_cache own_queue "byte_pipeline $prefix/include/ragged/ragged.h"; do
    run_shared ./$example >/dev/null
done
[[ $(run_shared "$prefix/bin/ragged" --version) == *"$(pkg-config --modversion ragged)"* ]] ||
    exit_with_error "the tool and ragged.pc disagree on the version"
[ -s "$prefix/share/man/man1/ragged.1" ] || exit_with_error "the man page is missing"

run_make build -s uninstall DESTDIR="$scratch/stage" >/dev/null
[ -z "$(find stage ! -type d)" ] || exit_with_error "make uninstall left $(find stage ! -type d)"
