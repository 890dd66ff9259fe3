# Sourced by the scripts that build libraries from Debian's sources. They set `folder` to the build's own, and the array
# `cmake_options`. The libraries go to $folder/root.

# apt gets lists of its own, so that the system's stay as they are.
apt_for_sources() {
  local state=$folder/libraries/apt
  apt-get -qq -o Debug::NoLocking=true -o "Dir::State=$state" -o Dir::State::status=/dev/null -o "Dir::Cache=$state" \
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o APT::Sandbox::User="$(id -un)" "$@"
}

# Lists the sources of the same Debian release, from the same mirror, as this system's packages.
list_sources() {
  local state=$folder/libraries/apt release
  [[ ! -f $state/listed ]] || return 0
  mkdir -p "$state"/{lists,archives}/partial
  release=$(source /etc/os-release && echo "$VERSION_CODENAME")
  apt-get update --print-uris |
    sed -n "s,^'\(.*\)/dists/$release/InRelease.*,deb-src \1 $release main,p" >"$state/mirrors"
  head -n1 "$state/mirrors" >"$state/sources.list"
  apt_for_sources update
  touch "$state/listed"
}

# Builds a static library, unless that has been done. Usage: build_library SOURCE_PACKAGE [CMAKE_OPTION...]
build_library() {
  local name=$1 root=$folder/root work=$folder/libraries/$1
  shift
  [[ ! -f $root/built/$name ]] || return 0
  echo "Building $name" >&2
  list_sources
  mkdir -p "$work" "$root"/{built,licences}
  if [[ ! -d $work/source ]]; then
    (cd "$work" && apt_for_sources source --download-only "$name" && dpkg-source -x ./*.dsc source &>/dev/null)
  fi
  # Debian leaves out the tables that RE2 generates.
  if [[ $name == re2 ]]; then
    PATH=/usr/bin:$PATH make -sC "$work/source" REBUILD_TABLES=1 re2/{perl_groups,unicode_casefold,unicode_groups}.cc
  fi
  cmake -S "$work/source" -B "$work/build" -G Ninja -Wno-dev --no-warn-unused-cli --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_INSTALL_PREFIX="$root/usr" -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "${cmake_options[@]}" "$@"
  cmake --build "$work/build"
  cmake --install "$work/build" >/dev/null
  cp "$work/source/debian/copyright" "$root/licences/$name.txt"
  # The version says which source the package's users are owed.
  sed -n '0,/^Version: /s///p' "$work"/*.dsc >"$root/built/$name"
  rm -rf "$work"
}
