# Sourced by the scripts that build for Windows, from the top of the repository.

# Builds the libraries if need be, then the given targets or else all, and puts the DLLs beside the programs.
build_for_windows() {
  local root=build/windows/root/usr compiler=x86_64-w64-mingw32-g++-posix library
  packaging/windows/libraries.sh
  cmake --preset windows >/dev/null
  cmake --build --preset windows ${1:+--target "$@"}
  mkdir -p build/windows/bin/platforms
  cp -ut build/windows/bin "$root"/bin/{Qt6{Core,Gui,Network,Widgets},libcurl}.dll
  cp -ut build/windows/bin/platforms "$root"/plugins/platforms/q{windows,offscreen}.dll
  for library in libstdc++-6 libgcc_s_seh-1 libwinpthread-1; do
    x86_64-w64-mingw32-strip -o "build/windows/$library.dll" "$("$compiler" -print-file-name="$library.dll")"
    mv "build/windows/$library.dll" build/windows/bin
  done
}
