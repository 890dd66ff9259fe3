#!/bin/bash
# Cross-builds the core and the command line for 64-bit Arm, and runs their tests under qemu-user.
# Usage: tests/other_systems/arm.sh [CTEST_OPTION...]. Afterwards build/arm/tensorloupe-cli runs that program.
set -euo pipefail
cd "$(dirname "$0")/../.."
source packaging/dependencies.sh
install_missing build arm

# Arm's libraries are unpacked into a folder, so that this system gains no second architecture.
folder=$PWD/build/arm
if [[ ! -d $folder/root ]]; then
  mkdir -p "$folder"/apt/{lists,archives}/partial
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Debug::NoLocking=true
    -o "Dir::State=$folder/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$folder/apt"
    -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends libstdc++-12-dev zlib1g-dev qt6-base-dev \
    $(sed -n 's/^build  *\(lib.*\)/\1/p' packaging/packages.txt)
  for package in "$folder"/apt/archives/*.deb; do
    dpkg-deb --extract "$package" "$folder/unfinished"
  done
  mv "$folder/unfinished" "$folder/root"
  find "$folder/root" -lname '/*' -printf '%l\0%p\0' | xargs -0 -n2 sh -c 'ln -sfn "$0$1" "$2"' "$folder/root"
  # The build runs moc, so it must be this machine's.
  ln -sf /usr/lib/qt6/libexec/moc "$folder/root/usr/lib/qt6/libexec/moc"
fi

cmake --preset arm >/dev/null
cmake --build --preset arm
printf '#!/bin/sh\nexec qemu-aarch64 -L %q %q "$@"\n' "$folder/root" "$folder/bin/tensorloupe-cli" \
  >"$folder/tensorloupe-cli"
chmod +x "$folder/tensorloupe-cli"
QT_PLUGIN_PATH=$folder/root/usr/lib/aarch64-linux-gnu/qt6/plugins ctest --preset arm --parallel "$(nproc)" "$@"
