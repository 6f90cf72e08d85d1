#!/usr/bin/env bash
# Installs a build into a folder that needs only glibc and can be moved anywhere.
#
# usage: bundle.sh BUILD FOLDER [SYSROOT]
#
# Libraries are found through each file's RUNPATH, never through the environment, so git, compilers
# and benchmarks that benchctl starts keep the system's libraries.
set -euo pipefail

build=$1 folder=$2 sysroot=${3-}
libraries=$folder/lib/benchctl
licenses=$folder/share/doc/benchctl/licenses

# Prints the path of a library on the system that the build is for.
locate() {
    local path
    for path in "$sysroot"{/usr,}/lib/"$multiarch/$1"; do
        [ ! -e "$path" ] || { echo "$path" && return; }
    done
    echo "bundle.sh: cannot find $1" >&2
    return 1
}

copy_license() {
    local list package
    list=$(grep -lm1 "/$multiarch/$1\$" "$sysroot"/var/lib/dpkg/info/*.list | sed -n 1p)
    package=$(basename "$list" .list)
    cp "$sysroot/usr/share/doc/${package%:*}/copyright" "$licenses/${package%:*}.txt"
}

# carry_needs FILE [LIBRARY]: copies what a file links, and a library that it loads, and points it there.
carry_needs() {
    local needs name source
    needs=$(patchelf --print-needed "$1")
    for name in $needs "${@:2}"; do
        case $name in
        ld-linux* | lib[cm].so.* | libdl.so.* | libmvec.so.* | libpthread.so.* | libresolv.so.* | librt.so.*) continue ;;
        libcuda.so.*) continue ;; # belongs to the driver
        esac
        [ ! -e "$libraries/$name" ] || continue
        source=$(locate "$name")
        install -m644 "$source" "$libraries/$name"
        copy_license "$name"
        carry_needs "$libraries/$name"
    done
    patchelf --set-rpath "\$ORIGIN/$(realpath --relative-to="$(dirname "$1")" "$libraries")" "$1"
}

compiler=$(sed -n 's/^set(CMAKE_C_COMPILER "\(.*\)")$/\1/p' "$build"/CMakeFiles/*/CMakeCCompiler.cmake)
multiarch=$("$compiler" -print-multiarch)

rm -rf "$folder"
cmake --install "$build" --prefix "$folder" --strip >/dev/null
mkdir -p "$libraries" "$licenses"
carry_needs "$folder/bin/benchctl" libcurl.so.4
for program in "$folder"/libexec/benchctl/*; do
    [ ! -f "$program" ] || carry_needs "$program"
done
copy_license libarchive.a
# Debian's copyright files refer to these.
cp -rL /usr/share/common-licenses "$licenses"
