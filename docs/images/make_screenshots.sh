#!/bin/bash
# Takes the manual's screenshots again, with no display. It needs the engines, and llama.cpp's programs on the PATH.
# Usage: docs/images/make_screenshots.sh [FOLDER]. The folder keeps the examples, and shows in the pictures.
set -euo pipefail
folder=$(realpath -m "${1:-/tmp/models}")
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
install_missing build
build_programs
root=$PWD

[[ -f $folder/calibration.txt ]] || docs/examples/make.sh "$folder"
cd "$folder"
[[ -f imatrix.gguf ]] || llama-imatrix -m SmolLM2-BF16.gguf -f calibration.txt -o imatrix.gguf --chunks 4
mkdir -p copies
for type in Q2_K Q3_K_M Q4_0 IQ4_XS Q4_K_M Q8_0; do
  [[ -f copies/$type.gguf ]] || llama-quantize --imatrix imatrix.gguf SmolLM2-BF16.gguf "copies/$type.gguf" "$type"
done
rm -rf cache
export XDG_CACHE_HOME=$folder/cache HF_HOME=$folder/cache XDG_CONFIG_HOME=$folder/config QT_QPA_PLATFORM=offscreen

# Usage: shoot NAME ARGUMENT...
shoot() {
  "$root/build/release/bin/tensorloupe" --size 1440x810 --colours light --screenshot "$root/docs/images/$1.png" "${@:2}"
}
shoot slice SmolLM2-Q4_0.gguf --tensor blk.1.attn_q.weight --view slice
shoot diagram SmolLM2-transposed
shoot timing SmolLM2-Q4_0.gguf --view timing
shoot compare --compare SmolLM2 SmolLM2-damaged.gguf
shoot prompt SmolLM2 --view prompt
shoot splitting --compare SmolLM2 SmolLM2-split.gguf
shoot fault SmolLM2-endless --view findings
shoot importance --compare SmolLM2-BF16.gguf copies/Q4_0.gguf --imatrix imatrix.gguf
shoot lineup --compare SmolLM2-BF16.gguf copies/* --imatrix imatrix.gguf --run
shoot outputs --compare SmolLM2 SmolLM2-loud.gguf --run
shoot relative --compare SmolLM2-base SmolLM2
shoot mix --mix SmolLM2-blend SmolLM2 SmolLM2-base
shoot divergence --compare reference port
shoot run training-run
shoot blocks inkwash.safetensors
shoot remote hf://google-bert/bert-base-uncased --tensor bert.embeddings.word_embeddings.weight
shoot shapes SmolLM2-transposed --view shapes
shoot adapter SmolLM2-lora --base SmolLM2 --merged SmolLM2-merged.safetensors --view adapter --colours dark
