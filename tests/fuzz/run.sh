#!/bin/bash
# Fuzzes the parsers, one on each core. Usage: tests/fuzz/run.sh [SECONDS [PARSER...]]
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh

export seconds=${1:-600}
parsers=("${@:2}")
# Those that have a folder in tests/fuzz/seeds take several files as one input.
((${#parsers[@]})) ||
  parsers=(listings settings tokenizer template encoder map compare gguf safetensors zip pickle numpy onnx distributed)

fuzz() {
  local seeds=(tests/data resources/sample) log=build/fuzz/$1.log
  [[ -d tests/fuzz/seeds/$1 ]] && seeds=("tests/fuzz/seeds/$1")
  mkdir -p "build/fuzz/corpus/$1"
  if LOUPE_FUZZ_PARSER=$1 build/fuzz/bin/fuzz_parser -max_total_time="$seconds" -max_len=16384 -timeout=20 \
    -malloc_limit_mb=256 -artifact_prefix="build/fuzz/$1-" "build/fuzz/corpus/$1" "${seeds[@]}" 2>"$log"; then
    echo "$1: $(tail -n 1 "$log")"
  else
    echo "$1 failed; see $log" >&2
    return 1
  fi
}
export -f fuzz

install_missing build fuzz
cmake --preset fuzz >/dev/null
cmake --build --preset fuzz --target fuzz_parser

# Packed weights and adapters only make sense with their settings.
mkdir -p build/fuzz/corpus/settings
for folder in tests/data/packed/*/ tests/data/merges/variants/*/ tests/data/diffusion/adapters/*/; do
  (cd "$folder" && shopt -s nullglob && tail -v -n +1 -- *.safetensors *.json) \
    >"build/fuzz/corpus/settings/$(basename "$folder")"
done
printf '%s\n' "${parsers[@]}" | xargs -P "$(nproc)" -n 1 bash -c 'fuzz "$1"' _
