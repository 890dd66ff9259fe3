#!/bin/bash
# Renders the icon at the sizes that desktops ask for. Needs rsvg-convert.
set -euo pipefail
cd "$(dirname "$0")"
for size in 32 48 64 128 256; do
  rsvg-convert -w "$size" tensorloupe.svg -o "tensorloupe-$size.png"
done
