#!/bin/bash
# Renders the icon at the sizes that desktops ask for, and packs it for Windows and macOS. Needs rsvg-convert, icotool
# and png2icns.
set -euo pipefail
cd "$(dirname "$0")"
for size in 32 48 64 128 256; do
  rsvg-convert -w "$size" tensorloupe.svg -o "tensorloupe-$size.png"
done
icotool --create --output tensorloupe.ico tensorloupe-{32,48,64}.png --raw tensorloupe-256.png
png2icns tensorloupe.icns tensorloupe-{32,128,256}.png
