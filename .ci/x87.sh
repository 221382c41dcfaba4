#!/usr/bin/env bash
# A 32-bit x86 target compiles with SSE2, and is refused with x87 arithmetic.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh

rust=$(rust_with_source)
check() {
  PATH=$rust:$PATH RUSTC_BOOTSTRAP=1 cargo check --quiet -Zbuild-std=core --target-dir target/x87 \
    -p reduce-runtime --no-default-features --target "$1"
}

check i686-unknown-linux-gnu
if errors=$(check i586-unknown-linux-gnu 2>&1); then
  echo "i586 was not refused" >&2
  exit 1
fi
grep 'error: this target has x87 arithmetic' <<< "$errors" || { echo "$errors" >&2; exit 1; }
