#!/bin/bash
# Installs what is missing, builds, and runs the tests with no display.
# Usage: packaging/test.sh [release|dev|asan|tsan|engines] [CTEST_OPTION...]
# `engines` runs only the tests of the real engines, which it first sets up in the cache folder.
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/dependencies.sh

preset=release
if [[ $# -gt 0 && $1 != -* ]]; then
  preset=$1
  shift
fi
install_missing build test
build=$preset
if [[ $preset == engines ]]; then
  build=release
  install_missing engines
  export XDG_DATA_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/tensorloupe/tests
  packaging/engines.sh
fi
cmake --preset "$build" >/dev/null
cmake --build --preset "$build"
ctest --preset "$preset" --parallel "$(nproc)" "$@"
