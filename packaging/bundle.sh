#!/bin/bash
# Installs what is missing, builds, and makes build/tensorloupe-VERSION-linux-MACHINE.tar.xz, which carries its Qt
# and runs from any folder.
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/dependencies.sh
install_missing build bundle
build_programs

root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
name=tensorloupe-$(build/release/bin/tensorloupe-cli --version | cut -d' ' -f2)-linux-$(uname -m)
DESTDIR=$work cmake --install build/release --prefix "/$name" >/dev/null
cd "$work/$name"
strip bin/*
install -t . "$root/packaging/desktop/add-to-desktop"
printf '[Paths]\nPrefix = ..\nPlugins = plugins\n' >bin/qt.conf

plugins=$(/usr/lib/qt6/bin/qtpaths --plugin-dir)
carried=("$plugins"/platforms/libq{xcb,offscreen,wayland-generic}.so "$plugins"/imageformats/libqjpeg.so
  "$plugins"/platforminputcontexts/*.so "$plugins"/platformthemes/libqxdgdesktopportal.so
  "$plugins"/wayland-shell-integration/libxdg-shell.so "$plugins"/wayland-decoration-client/*.so)
for plugin in "${carried[@]}"; do
  install -Dm644 "$plugin" "plugins/${plugin#"$plugins"/}"
done

# The system's own libcurl is loaded for an address, and must find the OpenSSL and zlib that it was built with.
left_to_system='/(ld-linux[^/]*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|crypto|ssl|z))\.so'
mapfile -t libraries < <(ldd bin/tensorloupe* "${carried[@]}" | awk '$2 == "=>" { print $3 }' | sort -u |
  grep -vE "$left_to_system")
install -Dm644 -t lib "${libraries[@]}"
patchelf --set-rpath '$ORIGIN/../lib' bin/tensorloupe* lib/*
patchelf --set-rpath '$ORIGIN/../../lib' plugins/*/*

# The last ones are compiled into the programs.
packages=$(for file in "${libraries[@]}" "${carried[@]}"; do
  file=$(realpath "$file")
  dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}"
done | cut -d: -f1 | sort -u)
packages+=" libeigen3-dev libhwy-dev nlohmann-json3-dev libcli11-dev libprotozero-dev libfast-float-dev"
install -Dm644 -t licences "$root/LICENSE" "$root/packaging/debian/copyright"
cp -rL /usr/share/common-licenses licences
for package in $packages; do
  install -Dm644 "/usr/share/doc/$package/copyright" "licences/libraries/$package"
done
{
  echo "The libraries come from these source packages of Debian 12, changed only in their search paths."
  echo "On Debian, 'apt-get source NAME=VERSION' fetches the source of each."
  dpkg-query --show --showformat '${source:Package}=${source:Version}\n' $packages | sort -u
} >licences/SOURCES

tar --create --owner=0 --group=0 --use-compress-program 'xz -T0' --directory "$work" \
  --file "$root/build/$name.tar.xz" "$name"
echo "$root/build/$name.tar.xz"
