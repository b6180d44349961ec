# `make run DATA=path` opens your own data. `make libtorch CUDA=1` adds the CUDA libraries.
.PHONY: run build test lint libtorch

run: build
	target/release/txlens $(if $(DATA),"$(DATA)")

build: libtorch
	cargo build --release --locked

# In the release profile, so that running and testing share one build of the dependencies.
test: libtorch
	cargo test --release --locked

lint: libtorch
	cargo fmt --check
	cargo clippy --release --locked --all-targets -- -D warnings

libtorch:
	@scripts/install-libtorch.sh
