#!/bin/bash
# Makes the files that the guides use. It installs PyTorch there, and downloads SmolLM2-135M, its Instruct form and GPT-2.
# Usage: docs/examples/make.sh FOLDER
set -euo pipefail
folder=$(realpath -m "${1:?name a folder for the examples}")
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
install_missing docs
root=$PWD

mkdir -p "$folder"
cd "$folder"
[[ -x python/bin/pip ]] || python3 -m venv python
echo "Installing PyTorch and making the examples, which takes some minutes" >&2
python/bin/pip install --quiet --disable-pip-version-check gguf huggingface_hub ml_dtypes numpy safetensors \
  diffusers torch transformers
for script in models relatives activations lora; do
  HF_HUB_CACHE=$folder/hub python/bin/python "$root/docs/examples/make_$script.py"
done
cp -r "$root/resources/sample/training-run" .
head -c 20000 "$root/LICENSE" >calibration.txt
echo "The examples are in $folder" >&2
