#!/usr/bin/env bash
# Runs the order tests on wasm32 with SIMD, in Node. Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh

install_debian_packages nodejs wasi-libc
rust=$(rust_with_source)
startup=$(dpkg --listfiles wasi-libc | grep '/crt1-command.o$')

# A package of its own spares the build those dependencies of the workspace that only other tests use.
mkdir -p target/wasm
cp Cargo.lock target/wasm
cat > target/wasm/Cargo.toml <<'TOML'
[workspace]

[package]
name = "wasm"
edition = "2024"

[[test]]
name = "orders"
path = "../../tests/orders/main.rs"

[dependencies]
half = "2.4"
rand = "0.9"
rand_chacha = "0.9"
reduce-contract = { path = "../../reduce-contract" }
reduce-runtime = { path = "../../reduce-runtime", features = ["half"] }
TOML

export PATH=$rust:$PATH RUSTC_BOOTSTRAP=1 EXPECT_BACKENDS=scalar
export CARGO_TARGET_WASM32_WASIP1_RUSTFLAGS="-C target-feature=+simd128 \
  -C link-self-contained=no -L ${startup%/*} -C link-arg=$startup"
export CARGO_TARGET_WASM32_WASIP1_RUNNER="node --no-warnings ../../.ci/wasi.mjs"
cd target/wasm
# A panic aborts here, which would lose a message that the test harness had captured.
RUST_TEST_NOCAPTURE=1 cargo test --release -Zbuild-std=std,panic_abort --target wasm32-wasip1 "$@"
