#!/bin/bash
# Builds the core and the command line as macOS would: with Clang and libc++, and with no call that only Linux has.
# Then it runs their tests. Usage: tests/other_systems/libcxx.sh [CTEST_OPTION...]
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
source packaging/debian_sources.sh
install_missing build sources libcxx

# Debian builds these with libstdc++, whose strings their functions take.
folder=$PWD/build/libcxx
cmake_options=(-DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS=-stdlib=libc++ -DCMAKE_POSITION_INDEPENDENT_CODE=ON)
build_library fmtlib -DFMT_DOC=OFF -DFMT_TEST=OFF
build_library simdjson -DSIMDJSON_DEVELOPER_MODE=OFF
build_library re2 -DRE2_BUILD_TESTING=OFF

cmake --preset libcxx >/dev/null
cmake --build --preset libcxx
ctest --preset libcxx --parallel "$(nproc)" "$@"
