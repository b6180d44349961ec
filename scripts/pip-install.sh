# Sourced by the install scripts. `pip_install FOLDER ARGUMENTS` replaces FOLDER with those wheels.
pip_install() {
  local home=$1
  shift
  if ! python3 -m pip --version >/dev/null 2>&1; then
    echo "txlens needs Python's pip to fetch its libraries (Debian and Ubuntu: apt install python3-pip)" >&2
    exit 1
  fi
  mkdir -p "$(dirname "$home")"
  # Unpacked aside and then renamed, so that a break leaves no half of a library.
  staging=$(mktemp -d "$home.XXXXXX")
  trap 'rm -rf "$staging"' EXIT
  python3 -m pip install --no-compile --no-warn-conflicts --only-binary :all: --target "$staging" "$@"
  rm -rf "$home"
  mv "$staging" "$home"
}
