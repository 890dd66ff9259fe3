#!/bin/bash
# On Debian, installs what is missing and cross-builds for 64-bit Windows. It makes the programs in build/windows/bin,
# build/tensorloupe-VERSION-windows.zip and build/tensorloupe-VERSION-setup.exe.
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/dependencies.sh
source packaging/windows/build.sh
install_missing build sources mingw windows
build_for_windows tensorloupe tensorloupe-cli

root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' build/windows/CMakeCache.txt)
name=tensorloupe-$version-windows
mkdir "$work/$name"
cd "$work/$name"
cp -r "$root/build/windows/bin" .
find bin -type f -exec x86_64-w64-mingw32-strip {} +

install -Dm644 "$root/LICENSE" licences/LICENSE.txt
install -Dm644 "$root/packaging/debian/copyright" licences/copyright.txt
cp -rL /usr/share/common-licenses licences
cp -r "$root/build/windows/root/licences" licences/libraries
# These were built by Debian, or are only headers.
packages=(gcc-mingw-w64-base mingw-w64-common libz-mingw-w64 nsis-common
  libeigen3-dev nlohmann-json3-dev libcli11-dev libprotozero-dev libfast-float-dev)
for package in "${packages[@]}"; do
  cp "/usr/share/doc/$package/copyright" "licences/libraries/$package.txt"
done
{
  echo "The libraries come unchanged from these source packages of Debian 12."
  echo "On Debian, 'apt-get source NAME=VERSION' fetches the source of each."
  dpkg-query --show --showformat '${source:Package}=${source:Version}\n' "${packages[@]}"
  (cd "$root/build/windows/root/built" && grep . ./* | sed 's,^\./,,; s/:/=/')
} >licences/SOURCES.txt

{
  find . -type f -printf 'Delete "$INSTDIR/%P"\n'
  find . -mindepth 1 -depth -type d -printf 'RMDir "$INSTDIR/%P"\n'
} | tr / '\\' >"$work/removals.nsh"
makensis -V2 -WX "-DVERSION=$version" "-DFILES=$PWD" "-DREMOVALS=$work/removals.nsh" \
  "-DICON=$root/resources/icons/tensorloupe.ico" "-DOUT=$root/build/tensorloupe-$version-setup.exe" \
  "$root/packaging/windows/installer.nsi"
cd "$work"
cmake -E tar cf "$root/build/$name.zip" --format=zip "$name"
printf '%s\n' "$root/build/$name.zip" "$root/build/tensorloupe-$version-setup.exe"
