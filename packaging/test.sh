#!/bin/bash
# Installs what is missing, builds, and runs the tests with no display.
# Usage: packaging/test.sh [release|dev|asan|tsan] [CTEST_OPTION...]
set -euo pipefail
cd "$(dirname "$0")/.."
source packaging/dependencies.sh

preset=release
if [[ $# -gt 0 && $1 != -* ]]; then
  preset=$1
  shift
fi
install_missing build test
cmake --preset "$preset" >/dev/null
cmake --build --preset "$preset"
ctest --preset "$preset" --parallel "$(nproc)" "$@"
