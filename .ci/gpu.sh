#!/usr/bin/env bash
# reduce-gpu without a GPU: its bits on PoCL, its CUDA through NVRTC and ptxas, and races under Oclgrind.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh

install_debian_packages pocl-opencl-icd ocl-icd-libopencl1 oclgrind
nvidia=$(python_environment nvidia --no-deps 'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-nvcc==13.0.*')
nvidia=$(echo "$nvidia"/../lib/python*/site-packages/nvidia/cu13)

# These features reuse the build of .ci/run.
device_tests=(cargo test --workspace --features slow,reduce-gpu/cudarc-0_19 --test device --)

EXPECT_DEVICE=pthread LD_LIBRARY_PATH=$nvidia/lib PTXAS=$nvidia/bin/ptxas \
  "${device_tests[@]}" --include-ignored

# Oclgrind reports a race to its log, and still exits with 0.
log=$(mktemp)
EXPECT_DEVICE=Oclgrind OPENCL_DYLIB_PATH=$(dpkg --listfiles oclgrind | grep 'rt\.so$') \
  CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER="oclgrind --data-races --uniform-writes --log $log" \
  "${device_tests[@]}" --test-threads 1 --skip calls:: --skip zeros::
if [ -s "$log" ]; then
  head -40 "$log"
  exit 1
fi

target/debug/examples/row_norms
target/debug/examples/roofline 12
