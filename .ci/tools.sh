# shellcheck shell=bash
# Installs tools in a cache outside the checkout, for .ci/run and scripts/test-versions.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/culeak-ci

fail() {
  echo "$0: $*" >&2
  exit 1
}

install_packages() {
  local as_root=()
  command -v apt-get >/dev/null || fail "please install $*"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@"
}

# Takes pairs of a command and the Debian package that has it.
need_commands() {
  local packages=()
  while (($#)); do
    command -v "$1" >/dev/null || packages+=("$2")
    shift 2
  done
  ((${#packages[@]} == 0)) || install_packages "${packages[@]}"
}

# Installs one version of a conda-forge package, and prints the path of its command.
conda_tool() {
  local prefix=$cache/$1-$2 wanted=$1=$2
  [[ $wanted != python=*t ]] || wanted=python-freethreading=${2%t}
  if [[ ! -e $prefix/.installed ]]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --root-prefix "$cache/mamba" --prefix "$prefix" \
      --override-channels --channel conda-forge "$wanted" >&2 || fail "cannot install $1 $2"
    touch "$prefix/.installed"
  fi
  echo "$prefix/bin/$1"
}

# The same for several versions, separated by colons.
conda_tools() {
  local name=$1 version path paths=()
  shift
  for version; do
    path=$(conda_tool "$name" "$version") || exit
    paths+=("$path")
  done
  (IFS=:; echo "${paths[*]}")
}

# Unpacks a Debian package without installing it, which could start its service, and prints the path of one file.
debian_file() {
  local prefix=$cache/$1
  if [[ ! -e $prefix/.installed ]]; then
    rm -rf "$prefix"
    mkdir -p "$prefix"
    apt-cache show "$1" &>/dev/null || install_packages >&2 # With no names, it only fetches the lists.
    (cd "$prefix" && apt-get download -qq "$1" && dpkg-deb --extract ./*.deb .) >&2 || fail "cannot fetch $1"
    touch "$prefix/.installed"
  fi
  echo "$prefix/$2"
}

# Installs a Python package in an environment of its own, and prints that one's path. More arguments go to pip.
# $base_python is the version of Python to use.
python_package() {
  local prefix=$cache/$1-$2
  if [[ ! -e $prefix/.installed ]]; then
    rm -rf "$prefix"
    "$(conda_tool python "${base_python:-3.12}")" -m venv "$prefix"
    "$prefix/bin/pip" install --quiet --disable-pip-version-check --no-compile "$1==$2.*" "${@:3}" >&2 ||
      fail "cannot install $1 $2"
    touch "$prefix/.installed"
  fi
  echo "$prefix"
}

# Installs PyTorch's CUDA wheel without NVIDIA's libraries, and prints the path of its Python. More arguments go to pip.
torch_python() {
  local needs=(filelock fsspec jinja2 mpmath networkx numpy setuptools sympy typing-extensions markupsafe) prefix
  prefix=$(python_package torch "$1" --no-deps --compile "${needs[@]}" "${@:2}") || exit
  echo "$prefix/bin/python"
}

jax_plugin() {
  local prefix
  prefix=$(python_package "jax-$1-pjrt" "$2" --no-deps) || exit
  find "$prefix" -name xla_cuda_plugin.so -print -quit
}

# It cannot be imported with a later NumPy, though it allows one.
tensorflow_python() {
  local prefix
  prefix=$(python_package tensorflow-cpu "$1" 'numpy<2.6') || exit
  echo "$prefix/bin/python"
}

rmm_library() {
  local prefix
  prefix=$(python_package librmm-cu13 "$1" --no-deps) || exit
  find "$prefix" -name librmm.so -print -quit
}
