#!/bin/bash
# Installs a build into an empty home folder, and uses it from there as a desktop would.
set -euo pipefail
data=$(cd "$(dirname "$0")/data" && pwd)
HOME=$(mktemp -d --tmpdir 'home of $me.XXXXXX')
trap 'rm -rf "$HOME"' EXIT
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
unset "${!XDG_@}"
export QT_QPA_PLATFORM=offscreen
prefix=$HOME/.local

cmake --install "$1" --prefix "$prefix" >/dev/null
cd "$HOME"
"$prefix/bin/tensorloupe-cli" info "$data/blocks.gguf" | grep -c Q4_K
"$prefix/bin/tensorloupe" --sample --view slice --screenshot window.png
test -s window.png
"$prefix/bin/tensorloupe-cli" engines | grep -F "$prefix/share/tensorloupe/packaging/engines.sh"
set_up=$prefix/share/tensorloupe/packaging/engines.sh
"$set_up" --help | grep -c Usage
grep -F 'no folder nowhere' <("$set_up" --llama-cpp nowhere 2>&1)
grep -F 'Not set up: transformers' <("$set_up" --python false 2>&1)
mkdir few_tools
ln -s /usr/bin/{realpath,dirname} few_tools
grep -F 'needs cmake' <(PATH=$HOME/few_tools "$set_up" 2>&1)
test -s "$prefix/share/tensorloupe/engines/llama_cpp/probe.cpp"
test -s "$prefix/share/icons/hicolor/scalable/apps/tensorloupe.svg"
desktop-file-validate "$prefix/share/applications/tensorloupe.desktop"
appstreamcli validate --no-net "$prefix"/share/metainfo/*.xml

# Usage: expect_type CONTENT_FILE NAME TYPE
expect_type() {
  cp "$1" "$2"
  gio info --attributes=standard::content-type "$2" | grep -x "  standard::content-type: $3"
}
expect_type "$data/blocks.gguf" MODEL.GGUF application/x-gguf
expect_type "$data/blocks.gguf" sha256-0123 application/x-gguf
expect_type "$data/dtypes.safetensors" model.safetensors application/x-safetensors
expect_type "$data/dtypes.safetensors" nameless application/x-safetensors
for name in model.pt model.pth last.ckpt best.pth.tar pytorch_model-00001-of-00002.bin weights.bin; do
  expect_type "$data/views.pt" "$name" application/x-pytorch-checkpoint
done
expect_type "$data/legacy.pt" older.bin application/x-pytorch-checkpoint
expect_type "$data/legacy.pt" older.pth application/x-pytorch-checkpoint
expect_type <(echo "import _virtualenv") _virtualenv.pth text/plain
cmake -E tar cf plain --format=zip window.png
expect_type plain pictures.zip application/zip
expect_type plain pictures.bin application/zip
expect_type <(head -c 100 /dev/zero) firmware.bin application/octet-stream

# A stand-in for the window shows what a double-click runs.
printf '#!/bin/sh\necho "$@" >"$HOME/opened"\n' >"$prefix/bin/tensorloupe.new"
chmod +x "$prefix/bin/tensorloupe.new"
window_help=$(env -u DISPLAY -u QT_QPA_PLATFORM "$prefix/bin/tensorloupe" --help)
mv "$prefix/bin/tensorloupe.new" "$prefix/bin/tensorloupe"
gio open model.pt | cat
grep -Fx "$HOME/model.pt" opened

# Usage: expect_documented HELP_TEXT PROGRAM
expect_documented() {
  local flags flag
  flags=$(grep -oE -- '--[a-z-]+' <<<"$1")
  for flag in $flags; do
    grep -qwF -- "${flag//-/\\-}" "$prefix/share/man/man1/$2.1" || { echo "$2.1 lacks $flag" >&2; false; }
  done
}
expect_documented "$window_help" tensorloupe
commands=$("$prefix/bin/tensorloupe-cli" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
grep -qx series <<<"$commands"
for command in $commands; do
  expect_documented "$("$prefix/bin/tensorloupe-cli" "$command" --help)" tensorloupe-cli
done
