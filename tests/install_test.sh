#!/bin/bash
# Installs a build into an empty folder, and uses it from there as a desktop would.
set -euo pipefail
prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
data=$(dirname "$0")/data

cmake --install "$1" --prefix "$prefix"
"$prefix/bin/tensorloupe-cli" info "$data/blocks.gguf" | grep -c Q4_K
QT_QPA_PLATFORM=offscreen "$prefix/bin/tensorloupe" --sample --view slice --screenshot "$prefix/window.png"
test -s "$prefix/window.png"

desktop-file-validate "$prefix/share/applications/tensorloupe.desktop"
update-mime-database "$prefix/share/mime" 2>/dev/null
for extension in gguf safetensors pt pth ckpt; do
  type=$(grep -m1 ":\*\.$extension\$" "$prefix/share/mime/globs2" | cut -d: -f2)
  grep -c "^MimeType=.*$type;" "$prefix/share/applications/tensorloupe.desktop"
done
grep -ac GGUF "$prefix/share/mime/magic"
test -s "$prefix/share/icons/hicolor/scalable/apps/tensorloupe.svg"
