#!/bin/bash
# Installs what is missing, builds, and makes build/tensorloupe_VERSION_ARCHITECTURE.deb.
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/dependencies.sh
install_missing build deb
build_programs

root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022
cp -r packaging/debian "$work"
cd "$work"

# The project has no address, so the package takes that of whoever builds it, if they give one.
maintainer="${DEBFULLNAME:-$(sed -n 's/^Maintainer: //p' debian/control)} <${DEBEMAIL:-}>"
version=$("$root/build/release/bin/tensorloupe-cli" --version | cut -d' ' -f2)
released=$(sed -n 's/^set(LOUPE_RELEASE_DATE \(.*\))$/\1/p' "$root/CMakeLists.txt")
printf 'tensorloupe (%s) stable; urgency=low\n\n  * Tensorloupe %s.\n\n -- %s  %s\n' \
  "$version" "$version" "$maintainer" "$(date -Rud "$released")" >debian/changelog

tree=debian/tensorloupe
DESTDIR=$work/$tree cmake --install "$root/build/release" --prefix /usr >/dev/null
strip --remove-section=.comment --remove-section=.note "$tree"/usr/bin/*
install -Dm644 -t "$tree/usr/share/doc/tensorloupe" debian/changelog debian/copyright
gzip -9n "$tree"/usr/share/man/man1/* "$tree/usr/share/doc/tensorloupe/changelog"

mkdir "$tree/DEBIAN"
dpkg-shlibdeps --warnings=1 "$tree"/usr/bin/*
dpkg-gencontrol -P"$tree" -DMaintainer="${maintainer% <>}"
(cd "$tree" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$tree" "$root/build"
