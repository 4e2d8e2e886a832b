#!/usr/bin/env bash
# Cross-builds for Windows and aarch64 Linux, and runs the host tests under Wine and qemu-user.
source "$(dirname "$0")/common.sh"

select_names "windows aarch64" "$@"
install_toolchain
command -v apt-get >/dev/null || exit_with_error "cross builds take cmocka's source from Debian or Ubuntu"
sources=$root/build-cross

# No package holds cmocka for Windows. The package lists are our own: the system's stay as they are.
fetch_cmocka() (
    mkdir -p "$sources/lists/partial" "$sources/cmocka"
    cd "$sources"
    [ ! -f cmocka/src/cmocka.c ] || exit 0
    print_status "Fetching cmocka's source"
    # shellcheck disable=SC2016
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
        "Identifier: Packages" "Origin: $(sed -n 's/^Vendor: //p' /etc/dpkg/origins/default)" |
        sort -u >sources.list
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" source --download-only cmocka >/dev/null
    tar -xf cmocka_*.orig.tar.xz --strip-components=1 -C cmocka
)

# cross_build TRIPLET COMPILER CMAKE_SYSTEM: builds everything in $dir, and gathers the tests, the
# tool and their libraries in $dir/run.
cross_build() {
    local deps=$sources/$1
    if [ ! -f "$deps/include/cmocka.h" ]; then
        cmake -S "$sources/cmocka" -B "$deps/build" -Wno-dev -DCMAKE_SYSTEM_NAME="$3" \
            -DCMAKE_C_COMPILER="$2" -DCMAKE_INSTALL_PREFIX="$deps" -DCMAKE_INSTALL_LIBDIR=lib \
            -DWITH_EXAMPLES=OFF >/dev/null
        cmake --build "$deps/build" --target install >/dev/null
        # The OpenCL back end needs only headers, and they are the same for every target.
        cp -R /usr/include/CL "$deps/include"
    fi
    configure_build "$dir" --host="$1" CC="$2" CPPFLAGS="-isystem $deps/include" --with-opencl \
        PKG_CONFIG_LIBDIR="$deps/lib/pkgconfig" --enable-werror --disable-static --disable-openmp
    build_suite "$dir"
    run=$root/$dir/run
    rm -rf "$run"
    copy_programs "$dir" "$run" "${suite[@]}" "$(get_make_value "$dir" bin_PROGRAMS)"
    find "$root/$dir/.libs" "$deps"/{bin,lib} -maxdepth 1 \( -name '*.dll' -o -name '*.so.*' \) \
        -exec cp {} "$run" \; 2>/dev/null || true
}

# run_under_emulator EMULATOR...
run_under_emulator() {
    (cd "$run" && "$@" ./ragged* devices &&
        RAGGED_DEVICE=host sh "$root/scripts/run-tests.sh" "$jobs" "$*" ./test_*)
}

for target in $selected; do
    dir=build-$target
    print_status "Building for $target"
    case $target in
    windows)
        install_packages cmake xz-utils gcc-mingw-w64-x86-64-posix wine wine64
        fetch_cmocka
        export WINEPREFIX=$sources/wine WINEDEBUG=-all
        compiler=x86_64-w64-mingw32-gcc-posix
        cross_build x86_64-w64-mingw32 $compiler Windows
        for runtime in libgcc_s_seh-1.dll libwinpthread-1.dll; do
            cp "$($compiler -print-file-name=$runtime)" "$run"
        done
        run_under_emulator wine
        ;;
    aarch64)
        install_packages cmake xz-utils gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
        fetch_cmocka
        cross_build aarch64-linux-gnu aarch64-linux-gnu-gcc Linux
        run_under_emulator qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=.
        ;;
    esac
done
