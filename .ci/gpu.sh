#!/usr/bin/env bash
# reduce-gpu without a GPU: its bits on PoCL, races under Oclgrind, and its CUDA through NVRTC and ptxas.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools.sh

install_debian_packages pocl-opencl-icd ocl-icd-libopencl1 oclgrind
nvidia=$(python_environment nvidia --no-deps 'nvidia-cuda-nvrtc==13.0.*' 'nvidia-cuda-nvcc==13.0.*')
nvidia=$(echo "$nvidia"/../lib/python*/site-packages/nvidia/cu13)

# `cargo test` has built this already.
tests=$(cargo test --no-run --test device --message-format json | sed -n 's/.*"executable":"\([^"]*\/device-[^"]*\)".*/\1/p')

EXPECT_DEVICE=pthread LD_LIBRARY_PATH=$nvidia/lib PTXAS=$nvidia/bin/ptxas "$tests" --include-ignored

log=$(mktemp)
EXPECT_DEVICE=Oclgrind OPENCL_DYLIB_PATH=$(dpkg --listfiles oclgrind | grep 'rt\.so$') \
  oclgrind --data-races --uniform-writes --log "$log" "$tests" --test-threads 1 --skip calls::
if [ -s "$log" ]; then
  head -40 "$log"
  exit 1
fi
