#!/usr/bin/env bash
# Unpacks Debian's arm64 packages, and all that they need, into a folder to cross-compile against.
# The system's own packages are not touched.
#
# usage: sysroot.sh FOLDER PACKAGE...
set -euo pipefail

sysroot=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

chmod 755 "$work"
mkdir -p "$work"/{lists,archives}/partial "$sysroot/var/lib/dpkg/info"
touch "$work/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o Dir::State::Lists="$work/lists" -o Dir::State::Status="$work/status" -o Dir::Cache="$work")
"${apt[@]}" update
"${apt[@]}" install -y --download-only --no-install-recommends "${@:2}"

# The lists say which package a library's licence is in, as they do on an installed system.
for package in "$work"/archives/*.deb; do
    dpkg-deb --vextract "$package" "$sysroot" \
        >"$sysroot/var/lib/dpkg/info/$(dpkg-deb --field "$package" Package).list"
done
find "$sysroot" -type l -lname '/*' | while read -r link; do
    ln -sfn "$sysroot$(readlink "$link")" "$link"
done
