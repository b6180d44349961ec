#!/usr/bin/env bash
# Puts libtorch, from PyPI's torch wheel, in the user's cache and links it as .libtorch,
# where .cargo/config.toml looks. CUDA=1 or CUDA=0 overrides the search for a GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/pip-install.sh

version=2.11.0
home="${XDG_CACHE_HOME:-$HOME/.cache}/txlens/libtorch-$version"

if [ -z "${CUDA:-}" ]; then
  CUDA=0
  if gpu=$(nvidia-smi --id=0 --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null); then
    if awk -F, '{ exit !($1 + 0 >= 580 && $2 + 0 >= 7.5) }' <<<"$gpu"; then
      CUDA=1
    else
      echo "txlens will use the CPU. CUDA needs driver 580 and compute capability 7.5 (Turing) or newer, and this GPU has $gpu." >&2
    fi
  fi
fi

if [ "$CUDA" = 1 ] && [ ! -d "$home/nvidia/cudnn" ]; then
  echo "Installing libtorch $version with CUDA (about 3 GB) in $home" >&2
  pip_install "$home" "torch==$version"
elif [ ! -d "$home/torch/lib" ]; then
  echo "Installing libtorch $version for the CPU (about 550 MB) in $home" >&2
  # libtorch_cpu.so is linked against these two small libraries even where there is no GPU.
  pip_install "$home" --no-deps "torch==$version" "nvidia-cuda-runtime==13.0.*" "nvidia-cuda-cupti==13.0.*"
fi

[ "$(readlink .libtorch)" = "$home" ] || ln -sfn "$home" .libtorch
