#!/usr/bin/env bash
# Puts the ADBC drivers of PostgreSQL and SQLite, from their wheels on PyPI, in the user's cache and links them as
# .drivers, where build.rs looks.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/pip-install.sh

version=1.13.0
home="${XDG_CACHE_HOME:-$HOME/.cache}/txlens/adbc-$version"

if [ ! -d "$home/adbc_driver_sqlite" ]; then
  echo "Installing the database drivers (about 15 MB) in $home" >&2
  pip_install "$home" --no-deps "adbc-driver-postgresql==$version" "adbc-driver-sqlite==$version"
fi

[ "$(readlink .drivers)" = "$home" ] || ln -sfn "$home" .drivers
