#!/bin/bash
# Parses the code outside model/base/io and the vector kernels with MinGW's compiler for Windows. Nothing is linked or run.
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
install_missing build windows

# The libraries' headers, without those of Linux that lie beside them.
headers=$(mktemp -d)
trap 'rm -rf "$headers"' EXIT
own=/usr/include/$(cc -dumpmachine)
ln -s /usr/include/{CLI,eigen3/Eigen,fmt,hwy,nlohmann,oniguruma.h,protozero,re2,simdjson.h,utf8proc.h,zconf.h,zlib.h} "$own/curl" \
  "$own"/qt6/Qt*/ "$headers"

parse() {
  find "$1" -name '*.cpp' | grep -v '_kernel\|/kernels/\|/with_qt_charts/' | sed 's/.*/#include "&"/' |
    x86_64-w64-mingw32-g++-posix -std=c++20 -fsyntax-only -w -DLOUPE_VERSION='""' -I. -I"$headers" \
      -I"$headers"/Qt{Core,Gui,Widgets,Network} -xc++ -
}
export -f parse
export headers
printf '%s\n' {model,views}/*/*/ app/*/ | grep -vx model/base/io/ | sed 's,/$,,' |
  xargs -P "$(nproc)" -n1 bash -o pipefail -c 'parse "$0"'
