# Installs the tools of .ci/run. Each function that makes an environment prints its bin folder.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/reduce-ci

install_debian_packages() {
  dpkg --status "$@" > /dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" > /dev/null
}

# Unpacks Debian packages without installing them, and prints the folder.
debian_files() {
  local prefix=$tools/$1 package
  shift
  if [ ! -e "$prefix/complete" ]; then
    rm -rf "$prefix"
    mkdir -p "$prefix"
    (cd "$prefix" && apt-get download -qq "$@" >&2) || return
    for package in "$prefix"/*.deb; do dpkg-deb --extract "$package" "$prefix" || return; done
    touch "$prefix/complete"
  fi
  echo "$prefix"
}

conda_environment() {
  local prefix=$tools/$1
  shift
  if [ ! -e "$prefix/complete" ]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2 || return
    touch "$prefix/complete"
  fi
  echo "$prefix/bin"
}

python_environment() {
  local prefix=$tools/$1
  shift
  if [ ! -e "$prefix/complete" ]; then
    python3 -m venv "$prefix" && "$prefix/bin/pip" install --quiet "$@" >&2 || return
    touch "$prefix/complete"
  fi
  echo "$prefix/bin"
}

# A toolchain with the standard library of a target: rustup's if it has one.
rust_for() {
  if rustup target list --installed 2> /dev/null | grep -qx "$1"; then
    dirname "$(command -v cargo)"
  else
    conda_environment "$1" rust=1.94.0 "rust-std-$1=1.94.0"
  fi
}

# A toolchain that can build the standard library of any target, with -Zbuild-std.
rust_with_source() {
  conda_environment rust-src rust=1.94.0 rust-src=1.94.0
}

# Reads `cargo metadata`, and prints the names of a package's examples.
examples_of() {
  python3 -c '
import json, sys
package = next(p for p in json.load(sys.stdin)["packages"] if p["name"] == sys.argv[1])
print(*(target["name"] for target in package["targets"] if "example" in target["kind"]))' "$1"
}
