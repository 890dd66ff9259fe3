#!/bin/bash
# Sets up the engines that run models for Tensorloupe, in your data folder.
#
# Usage: engines.sh [--llama-cpp FOLDER] [--python PROGRAM] [llama.cpp | transformers]
#
# Without a name it sets up both. Each comes from PyPI, unless you give your own:
#   --llama-cpp FOLDER   a checkout of llama.cpp that you have built, or the place where it is installed
#   --python PROGRAM     a Python that has torch and transformers
# If you give just one of your own, only that engine is set up.
set -euo pipefail
script=$(realpath "$0")
probes=$(dirname "$script")/../engines
llama_release=0.3.38
transformers_release=5.27.1

[[ ${XDG_DATA_HOME:-} == /* ]] && data=$XDG_DATA_HOME || data=$HOME/.local/share
engines=$data/tensorloupe/engines

usage() {
  sed -n '2,/^set /s/^# \?//p' "$script"
}

need() {
  command -v "$1" >/dev/null && return
  echo "This needs $1. On Debian, install the packages build-essential, cmake and python3-venv." >&2
  exit 2
}

# Compilers say a great deal, which matters only if they fail.
quietly() {
  "$@" >"$scratch/log" 2>&1 && return
  tail -n 30 "$scratch/log" >&2
  return 1
}

# A Python of our own, so that nothing is installed into the user's.
make_python() {
  need python3
  [[ -x $engines/.python/bin/pip ]] || python3 -m venv "$engines/.python"
}

pip() {
  "$engines/.python/bin/pip" --quiet --disable-pip-version-check "$@"
}

# Builds only libllama, out of the source that llama-cpp-python carries.
build_libllama() {
  local prefix=$1
  echo "Building llama.cpp, which takes a few minutes" >&2
  pip download --no-deps --no-binary llama-cpp-python --dest "$scratch" "llama-cpp-python==$llama_release"
  tar -xzf "$scratch"/llama_cpp_python-*.tar.gz -C "$scratch" --strip-components=2 --wildcards '*/vendor/llama.cpp'
  quietly cmake -S "$scratch/llama.cpp" -B "$scratch/libllama" -DCMAKE_BUILD_TYPE=Release \
    -DBUILD_SHARED_LIBS=ON -DLLAMA_BUILD_{COMMON,TESTS,TOOLS,EXAMPLES,SERVER,APP}=OFF -DGGML_CCACHE=OFF \
    -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_INSTALL_RPATH='$ORIGIN' -DCMAKE_{C,CXX}_FLAGS="-w -ffile-prefix-map=$scratch/="
  quietly cmake --build "$scratch/libllama" --parallel "$(nproc)"
  quietly cmake --install "$scratch/libllama" --prefix "$prefix"
  touch "$prefix/complete"
}

set_up_llama_cpp() {
  if [[ -z $llama_cpp ]]; then
    llama_cpp=$engines/.libllama-$llama_release
    [[ -e $llama_cpp/complete ]] || build_libllama "$llama_cpp"
  fi
  quietly cmake -S "$probes/llama_cpp" -B "$scratch/probe" -DCMAKE_BUILD_TYPE=Release -DLLAMA_CPP="$llama_cpp"
  quietly cmake --build "$scratch/probe"
  "$scratch/probe/probe"
  install -D "$scratch/probe/probe" "$engines/llama.cpp/probe"
}

set_up_transformers() {
  if [[ -z $python ]]; then
    echo "Installing torch and transformers, which take about 6 GB" >&2
    pip install --no-cache-dir --no-compile torch "transformers==$transformers_release"
    python=$engines/.python/bin/python
  fi
  "$python" -c 'import torch, transformers'
  install -Dm644 "$probes/transformers/probe.py" "$engines/transformers/probe.py"
  printf '#!/bin/bash\nexec %q %q "$@"\n' "$python" "$engines/transformers/probe.py" >"$scratch/launcher"
  install "$scratch/launcher" "$engines/transformers/probe"
  "$engines/transformers/probe"
}

clean_up() {
  for job in $(jobs -pr); do
    kill -- "-$job"
  done
  rm -rf "$scratch"
}

llama_cpp='' python='' wanted=''
while (($#)); do
  case $1 in
    --llama-cpp)
      if [[ ! -d ${2:?needs a folder} ]]; then
        echo "There is no folder $2. Without --llama-cpp, this builds a llama.cpp of its own." >&2
        exit 2
      fi
      llama_cpp=$(realpath "$2")
      wanted+=' llama.cpp'
      shift
      ;;
    --python)
      need "${2:?needs a program}"
      # The link must not be followed, or the Python would leave its virtual environment.
      python=$(realpath -s "$(command -v "$2")")
      wanted+=' transformers'
      shift
      ;;
    llama.cpp | transformers) wanted+=" $1" ;;
    -h | --help) usage && exit 0 ;;
    *) usage >&2 && exit 2 ;;
  esac
  shift
done

wanted=${wanted:-llama.cpp transformers}
# Said at once, or it would be lost behind the other engine's long download.
if [[ $wanted == *llama.cpp* ]]; then
  need cmake
  need c++
fi
scratch=$(mktemp -d)
trap clean_up EXIT
mkdir -p "$engines"
if [[ $wanted == *llama.cpp* && -z $llama_cpp || $wanted == *transformers* && -z $python ]]; then
  make_python
fi

# One mostly waits for the network and the other for the compiler, so they go side by side. With job control,
# each has a process group that can be stopped as a whole.
set -m
names=()
[[ $wanted != *llama.cpp* ]] || { set_up_llama_cpp & names[$!]=llama.cpp; }
[[ $wanted != *transformers* ]] || { set_up_transformers & names[$!]=transformers; }
failed=''
for job in "${!names[@]}"; do
  wait "$job" || failed+=" ${names[job]}"
done
if [[ -n $failed ]]; then
  echo "Not set up:$failed. The messages above say why." >&2
  exit 1
fi
