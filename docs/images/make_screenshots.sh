#!/bin/bash
# Takes the manual's screenshots again, with no display. It downloads SmolLM2-135M-Instruct and GPT-2 (820 MB).
# Usage: docs/images/make_screenshots.sh [FOLDER]. The folder keeps the models, and shows in the pictures.
set -euo pipefail
folder=$(realpath -m "${1:-/tmp/models}")
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
install_missing build docs
build_programs
root=$PWD

mkdir -p "$folder"
cd "$folder"
[[ -x python/bin/pip ]] || python3 -m venv python
python/bin/pip install --quiet --disable-pip-version-check gguf huggingface_hub ml_dtypes numpy safetensors \
  diffusers torch transformers
export HF_HUB_CACHE=$folder/hub XDG_CONFIG_HOME=$folder/config QT_QPA_PLATFORM=offscreen
python/bin/python "$root/docs/images/make_models.py"
python/bin/python "$root/docs/images/make_runs.py"
python/bin/python "$root/docs/images/make_lora.py"

# Usage: shoot NAME ARGUMENT...
shoot() {
  "$root/build/release/bin/tensorloupe" --size 1440x810 --colours light --screenshot "$root/docs/images/$1.png" "${@:2}"
}
shoot slice SmolLM2-Q4_0.gguf --tensor blk.1.attn_q.weight --view slice
shoot timing SmolLM2-Q4_0.gguf --view timing
shoot compare --compare SmolLM2 SmolLM2-damaged.gguf
shoot divergence --compare reference port --file-times
shoot run run
shoot blocks inkwash.safetensors
shoot shapes SmolLM2-transposed --view shapes
shoot adapter SmolLM2-lora --base SmolLM2 --merged SmolLM2-merged.safetensors --view adapter --colours dark
