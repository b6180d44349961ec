#!/usr/bin/env bash
# Writes a wheel to dist/, tagged with the oldest glibc that it really runs on. With micromamba it is built against
# glibc 2.28, as torch is. Without, it needs about the glibc of this machine.
set -euo pipefail
cd "$(dirname "$0")/.."

work="${CARGO_TARGET_DIR:-$PWD/target}/wheel"
mkdir -p "$work"
[ -x "$work/tools/bin/auditwheel" ] || { python3 -m venv "$work/tools" && "$work/tools/bin/pip" install --quiet auditwheel patchelf; }

if command -v micromamba >/dev/null; then
  if [ ! -d "$work/toolchain" ]; then
    micromamba create --yes --quiet --prefix "$work/toolchain" --channel conda-forge gxx_linux-64=11 sysroot_linux-64=2.28
    # These specs would write the toolchain's own folder into the binary's library path.
    find "$work/toolchain/lib/gcc" -name specs -delete
  fi
  prefix="$work/toolchain/bin/x86_64-conda-linux-gnu"
  export CC="$prefix-gcc" CXX="$prefix-g++" AR="$prefix-ar" CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER="$prefix-gcc"
  export CARGO_TARGET_DIR="$work/target"
  # This linker script takes the place of libstdc++.so, and adds the shim wherever that is linked.
  "$CXX" -std=c++17 -O2 -fPIC -c packaging/libstdcxx_shim.cpp -o "$work/shim.o"
  linked=$("$CXX" -print-file-name=libstdc++.so)
  rm "$linked" && echo "INPUT(\"$work/shim.o\" libstdc++.so.6)" >"$linked"
fi

rm -rf "$work/untagged"
python3 -m pip wheel --no-deps --wheel-dir "$work/untagged" .
# libtorch comes with the torch wheel, and must not be copied into ours.
PATH="$work/tools/bin:$PATH" auditwheel repair --plat auto --exclude 'libtorch*' --exclude 'libc10*' \
  --wheel-dir dist "$work"/untagged/txlens-*.whl
