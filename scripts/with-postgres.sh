#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL server on the loopback address, whose URL is in TXLENS_TEST_POSTGRES.
set -euo pipefail

PATH="$PATH:$(find /usr/lib/postgresql -maxdepth 2 -name bin 2>/dev/null | sort -V | tail -n 1)"
if ! command -v initdb >/dev/null; then
  echo "PostgreSQL is not installed (Debian and Ubuntu: apt install postgresql)" >&2
  exit 1
fi

folder=$(mktemp -d)
password=$(python3 -c 'import secrets; print(secrets.token_hex(12))')
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
echo "$password" >"$folder/password"

# The server refuses to run as root.
as_server() {
  if [ "$(id -u)" = 0 ]; then (cd "$folder" && setpriv --reuid nobody --regid nogroup --clear-groups "$@"); else "$@"; fi
}
[ "$(id -u)" != 0 ] || chown -R nobody "$folder"
trap 'as_server pg_ctl -D "$folder/data" -m immediate stop >/dev/null; rm -rf "$folder"' EXIT

as_server initdb -D "$folder/data" -U txlens --pwfile "$folder/password" --auth scram-sha-256 -E UTF8 --locale C --no-sync >/dev/null
as_server pg_ctl -D "$folder/data" -l "$folder/log" -o "-h 127.0.0.1 -p $port -k $folder" -w start >/dev/null
TXLENS_TEST_POSTGRES="postgresql://txlens:$password@127.0.0.1:$port/postgres" "$@"
