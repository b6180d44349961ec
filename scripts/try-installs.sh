#!/usr/bin/env bash
# Installs the last commit in each documented way. Then it deletes the checkout, and has each installed txlens
# train a GNN from another folder with an empty environment. Name some routes to try only those.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
routes=("$@")
[ $# -gt 0 ] || routes=(pipx uv pip-git cargo-git cargo-package)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# One folder for all builds, so that the dependencies are compiled once.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$work/target}"
git clone --quiet "$repository" "$work/checkout"
url="file://$work/checkout"
cd "$work"

pip_install() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --no-compile "$2"
}

for route in "${routes[@]}"; do
  echo "== $route"
  case $route in
    pipx | uv)
      [ -d checkout/dist ] || make -C checkout dist
      pip_install "$route-itself" "$route"
      [ "$route" = pipx ] && install=(pipx install) || install=(uv tool install)
      PATH="$work/$route-itself/bin:$PATH" PIPX_HOME="$work/pipx" PIPX_BIN_DIR="$work/pipx/bin" \
        UV_TOOL_DIR="$work/uv/tools" UV_TOOL_BIN_DIR="$work/uv/bin" "${install[@]}" checkout/dist/txlens-*.whl
      ;;
    pip-git)
      pip_install pip-git "git+$url"
      ;;
    cargo-git)
      pip_install pytorch torch==2.11.0
      (. pytorch/bin/activate && LIBTORCH_USE_PYTORCH=1 cargo install --locked --git "$url" --root cargo-git)
      ;;
    cargo-package)
      make -C checkout libtorch
      libtorch=$(readlink -f checkout/.libtorch/torch)
      (cd checkout && cargo package --no-verify --locked)
      mkdir crate && tar -xzf "$CARGO_TARGET_DIR"/package/txlens-*.crate -C crate --strip-components 1
      LIBTORCH=$libtorch cargo install --locked --path crate --root cargo-package
      ;;
    *)
      echo "the routes are pipx, uv, pip-git, cargo-git and cargo-package" >&2
      exit 2
      ;;
  esac
done

rm -rf checkout crate
mkdir elsewhere && cd elsewhere
for route in "${routes[@]}"; do
  env -i "$work/$route/bin/txlens" train demo --model gat --epochs 3 --workspace "$route"
  if [[ $route != cargo-* ]]; then
    python3 -c 'import sqlite3; sqlite3.connect("t.db").execute("CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS sender, 2 AS receiver")'
    env -i "$work/$route/bin/txlens" transfers sqlite://t.db --table t --workspace "$route-database"
  fi
  echo "$route works, with $(env -i "$work/$route/bin/txlens" doctor | grep '^libtorch' | tr -s ' ')"
done
