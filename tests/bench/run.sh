#!/bin/bash
# Installs the peers, makes the inputs and runs the benchmark. Needs micromamba, 34 GB of disk and 16 GB of memory.
# Usage: tests/bench/run.sh [FOLDER [PART...]]. The folder keeps the peers and the inputs for later runs.
set -euo pipefail
folder=$(realpath -m "${1:-${XDG_CACHE_HOME:-$HOME/.cache}/tensorloupe/bench}")
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
install_missing build bench

if [[ ! -x $folder/llama/bin/llama-quantize ]]; then
  command -v micromamba >/dev/null || { echo "Install micromamba, which fetches llama.cpp." >&2; exit 2; }
  micromamba create --yes --quiet --prefix "$folder/llama" --channel conda-forge 'llama.cpp=9222=cpu*'
fi
[[ -x $folder/python/bin/pip ]] || python3 -m venv "$folder/python"
"$folder/python/bin/pip" install --quiet --disable-pip-version-check bitsandbytes gguf huggingface_hub numpy safetensors torch \
  'tokenizers<1'

cmake --preset release >/dev/null
cmake --build --preset release --target tensorloupe-cli decode_bench division_bench window_bench empty_window
xvfb-run --auto-servernum --server-args='-screen 0 1600x1000x24' \
  "$folder/python/bin/python" tests/bench/benchmark.py build/release "$folder" "${@:2}"
