#!/bin/bash
# Fuzzes each parser in turn. Usage: tests/fuzz/run.sh [SECONDS [PARSER...]]
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh

seconds=${1:-600}
parsers=("${@:2}")
((${#parsers[@]})) || parsers=(gguf safetensors zip pickle numpy onnx distributed index settings compare)

install_missing build fuzz
cmake --preset fuzz >/dev/null
cmake --build --preset fuzz
for parser in "${parsers[@]}"; do
  mkdir -p "build/fuzz/corpus/$parser"
  "build/fuzz/bin/fuzz_$parser" -max_total_time="$seconds" -max_len=16384 -timeout=20 -malloc_limit_mb=256 \
    -artifact_prefix="build/fuzz/$parser-" "build/fuzz/corpus/$parser" tests/data
done
