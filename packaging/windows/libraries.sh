#!/bin/bash
# Cross-builds the libraries for Windows from Debian's sources, into build/windows/root. Each is built once.
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/debian_sources.sh
folder=$PWD/build/windows
cmake_options=(--toolchain "$PWD/packaging/windows/toolchain.cmake")

# These are only headers, the same for every system.
mkdir -p "$folder/root"
dpkg-query --listfiles libeigen3-dev nlohmann-json3-dev libcli11-dev libprotozero-dev libfast-float-dev |
  grep -E '/include/|\.cmake$' | tar --create --no-recursion --files-from - 2>/dev/null | tar --extract -C "$folder/root"

# Debian's source lacks wintab.h, which tablets need.
build_library qt6-base -DBUILD_SHARED_LIBS=ON -DINPUT_opengl=no -DQT_BUILD_TOOLS_WHEN_CROSSCOMPILING=OFF \
  -DFEATURE_{tabletevent,sql,dbus,printsupport,xml,concurrent,pdf,jpeg,gif,ico,direct2d1_1,vulkan,tuiotouch}=OFF \
  -DFEATURE_{graphicsview,mdiarea,wizard,textodfwriter,textmarkdownreader,textmarkdownwriter,system_zlib}=OFF \
  -DFEATURE_{calendarwidget,datetimeedit,style_windowsvista,networklistmanager,androiddeployqt,windeployqt}=OFF
build_library fmtlib -DFMT_DOC=OFF -DFMT_TEST=OFF
build_library highway -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
# GCC does not align the stack for AVX on Windows, so the assembler must not count on it.
build_library simdjson -DSIMDJSON_DEVELOPER_MODE=OFF -DCMAKE_CXX_FLAGS=-Wa,-muse-unaligned-vector-move
build_library re2 -DRE2_BUILD_TESTING=OFF
build_library libonig -DBUILD_TEST=OFF -DINSTALL_DOCUMENTATION=OFF
build_library utf8proc
# Windows has TLS and the trusted certificates itself.
build_library curl -DBUILD_SHARED_LIBS=ON -DBUILD_CURL_EXE=OFF -DHTTP_ONLY=ON -DCURL_USE_SCHANNEL=ON -DENABLE_UNICODE=ON \
  -DCURL_USE_{LIBSSH2,LIBPSL}=OFF -DUSE_LIBIDN2=OFF -DCURL_ZLIB=OFF
