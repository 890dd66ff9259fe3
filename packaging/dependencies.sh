# Sourced by the other scripts, from the top of the repository.

# Installs the packages that packages.txt lists for the given purposes, if any is missing.
install_missing() {
  local purpose package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of packaging/packages.txt yourself." >&2
    return
  fi
  for purpose in "$@"; do
    for package in $(sed -n "s/^$purpose  *//p" packaging/packages.txt); do
      [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  if ! command -v "${as_root[0]:-apt-get}" >/dev/null; then
    echo "There is no sudo here: as root, run apt-get install with those packages, then try again." >&2
    return 1
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Ninja would start two compilers more than there are cores, and each takes up to 2.5 GB.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Builds both programs, without the tests.
build_programs() {
  cmake --preset release >/dev/null
  cmake --build --preset release --target tensorloupe tensorloupe-cli
}
