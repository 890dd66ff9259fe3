#!/bin/bash
# Runs the window under Weston: its icon's name, hand-over, copying and fractional scales.
# Usage: tests/other_systems/wayland.sh [PROGRAM]
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
install_missing build wayland
(($#)) || build_programs
program=${1:-build/release/bin/tensorloupe}

XDG_RUNTIME_DIR=$(mktemp -d)
export XDG_RUNTIME_DIR XDG_CONFIG_HOME=$XDG_RUNTIME_DIR QT_QPA_PLATFORM=wayland
trap 'kill $(jobs -p); rm -rf "$XDG_RUNTIME_DIR"' EXIT
trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
log=$XDG_RUNTIME_DIR/protocol

eventually() {
  for _ in {1..100}; do
    "$@" && return
    sleep 0.2
  done
  false
}

# Usage: start_weston BACKEND
start_weston() {
  export WAYLAND_DISPLAY=$1
  weston --backend="$1-backend.so" --socket="$1" --use-pixman --width=2000 --height=1400 &>/dev/null &
  eventually test -S "$XDG_RUNTIME_DIR/$1"
}

start_weston headless
WAYLAND_DEBUG=1 "$program" sample:tiny-llama.safetensors 2>"$log" &
# A desktop finds the icon through the menu entry of this name.
eventually grep -q 'set_app_id("tensorloupe")' "$log"
timeout 20 "$program" tests/data/blocks.gguf
eventually grep -q 'set_title("blocks.gguf' "$log"
# Qt rounds the frame, which may add a pixel or two.
for scale_and_width in 1:80. 1.5:120. 2:160.; do
  QT_SCALE_FACTOR=${scale_and_width%:*} "$program" --sample --size 800x600 --screenshot "$XDG_RUNTIME_DIR/window.png"
  file "$XDG_RUNTIME_DIR/window.png" | grep " ${scale_and_width#*:} x "
done

# Copying needs a keyboard, which Weston has only inside another display.
Xvfb -displayfd 1 -screen 0 2000x1400x24 >"$XDG_RUNTIME_DIR/display" 2>/dev/null &
eventually test -s "$XDG_RUNTIME_DIR/display"
export DISPLAY=:$(<"$XDG_RUNTIME_DIR/display")
start_weston x11
WAYLAND_DEBUG=1 "$program" sample:tiny-llama.safetensors --tensor model.norm.weight 2>"$log.2" &
copies() {
  xdotool mousemove 1000 700 key ctrl+shift+c
  grep -q set_selection "$log.2" && timeout 5 wl-paste | grep -- "--tensor.model.norm.weight"
}
eventually copies
echo "Wayland: all passed"
