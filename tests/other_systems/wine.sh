#!/bin/bash
# Cross-builds everything for Windows, and runs the tests under Wine. With a folder of conformance cases beside the
# repository, it runs those too. Tests in a folder named posix or linux are left out, since they use fork, signals or
# limits that Windows lacks; those in a folder named windows stand in for them.
# Usage: tests/other_systems/wine.sh [CTEST_OPTION...]. Afterwards build/windows/tensorloupe-cli runs that program.
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
source packaging/windows/build.sh
install_missing build sources mingw windows wine
build_for_windows

folder=$PWD/build/windows
# Wine takes the names of files to be in the locale's encoding.
settings=(LC_ALL=C.UTF-8 WINEDEBUG=-all "WINEPREFIX=$folder/wine" "WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe=")
printf '#!/bin/sh\nexec env %s/usr/lib/wine/wine64 %q "$@"\n' "$(printf '%q ' "${settings[@]}")" \
  "$folder/bin/tensorloupe-cli.exe" >"$folder/tensorloupe-cli"
chmod +x "$folder/tensorloupe-cli"
export "${settings[@]}"
unset DISPLAY WAYLAND_DISPLAY

# Wine shows no windows, and so needs no display.
wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f &>/dev/null
wineserver --wait
# Otherwise Wine's services would start with the first test, and hold its output open.
wineserver --persistent &>/dev/null
trap 'wineserver --kill' EXIT
wineboot &>/dev/null

# Wine hides Qt's variables from its programs, unless their names start with WINE.
WINEPATH="$folder/bin;$folder/root/usr/bin" WINEQT_PLUGIN_PATH=Z:$folder/root/usr/plugins \
  WINEQT_QPA_PLATFORM=offscreen WINEQT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu WINEQT_FORCE_STDERR_LOGGING=1 \
  ctest --preset windows --parallel "$(nproc)" "$@"

conformance=../shared/conformance/check
if [[ $# == 0 && -x $conformance ]]; then
  "$conformance" "$folder/tensorloupe-cli" core formats compare health
fi
