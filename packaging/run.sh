#!/bin/bash
# Installs what is missing, builds, and opens the window: on the given paths, or else on the sample.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
(
  cd "$root"
  source packaging/dependencies.sh
  install_missing build
  build_programs
)
exec "$root/build/release/bin/tensorloupe" --new-window "${@:---sample}"
