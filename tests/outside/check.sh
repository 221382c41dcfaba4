#!/usr/bin/env bash
# Builds, lints and runs the crate beside this script as an outside user would: once from the
# output of `cargo package`, and once from a git URL. It needs an OpenCL device, such as PoCL, or a GPU.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Cargo caches packaged siblings by this path and their version, and would verify against old ones.
export CARGO_TARGET_DIR=$work/target

# Takes an edition, the keys of the dependencies, the features, and the rest of the manifest.
try() {
  rm -rf "$work/user"
  mkdir "$work/user"
  cp -r "$root/tests/outside/src" "$work/user"
  cat > "$work/user/Cargo.toml" <<TOML
[package]
name = "outside"
edition = "$1"

[features]
default = [$3]
gpu = ["dep:reduce-gpu"]

[dependencies]
reduce-gpu = { optional = true, $2 }
rr = { package = "reduce-runtime", $2 }

${4:-}
TOML
  (cd "$work/user" && cargo clippy --quiet && cargo run --quiet)
  echo "edition $1 with $2: ok"
}

crates=(reduce-contract reduce-macros reduce-runtime reduce-gpu reduce-cli)
(cd "$root" && cargo package --quiet --allow-dirty "${crates[@]/#/--package=}")
patches='[patch.crates-io]'
for crate in "${crates[@]}"; do
  mkdir "$work/$crate"
  tar -xzf "$CARGO_TARGET_DIR/package/$crate"-*.crate -C "$work/$crate" --strip-components=1
  patches+=$'\n'"$crate = { path = \"$work/$crate\" }"
done

try 2021 'version = "0.1"' '"gpu"' "$patches"
# Only rustdoc reads the manual, so no build has shown that the package holds it.
(cd "$work/user" && cargo doc --quiet --no-deps --package reduce-runtime)
grep -q 'id="presets"' "$CARGO_TARGET_DIR/doc/reduce_runtime/manual/contract/index.html"
try 2024 'version = "0.1", default-features = false' '' "$patches"
try 2018 'version = "0.1", default-features = false' '' "$patches"
try 2024 "git = \"file://$root\"" '"gpu"'

# A keyword of our edition may be a name in the user's.
sed -i 's/edition = "2024"/edition = "2021"/' "$work/user/Cargo.toml"
echo '#[rr::reduction(crate = rr)] pub fn gen(xs: &[f32]) -> f32 { xs.iter().sum() }' > "$work/user/src/lib.rs"
(cd "$work/user" && cargo check --quiet --lib)

# A complex sum gets a warning, until its feature is on.
(cd "$work/user" && cargo add --quiet num-complex@0.4)
echo 'use num_complex::Complex64; #[rr::reduction(crate = rr)] pub fn total(zs: &[Complex64]) -> Complex64 { zs.iter().sum() }' > "$work/user/src/lib.rs"
warns() { (cd "$work/user" && cargo check --quiet --lib "$@" 2>&1) | grep -c 'turn on the feature `num-complex`'; }
[ "$(warns)" = 1 ]
[ "$(warns --features rr/num-complex)" = 0 ]

# In the edition of 2015, an error must still reach the user.
sed -i 's/edition = "2021"/edition = "2015"/' "$work/user/Cargo.toml"
echo '#[rr::reduction(crate = rr)] pub fn idle() {}' > "$work/user/src/lib.rs"
errors=$(cd "$work/user" && cargo check --quiet --lib 2>&1) || true
grep 'has no floating-point reduction' <<< "$errors" || { echo "$errors" >&2; exit 1; }
