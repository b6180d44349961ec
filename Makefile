# `make run DATA=path` opens your own data. `make libtorch CUDA=1` adds the CUDA libraries.
.PHONY: run build test test-accuracy test-postgres test-spark lint fuzz bench recording dist libtorch drivers

# The peers and real data that the benchmarks need; see docs/figures.md.
SHARED ?= ../shared
BENCH ?= training features large commands ledgers entities without_labels relations unlabelled epochs dense opening formats subscores scale keys live serving serving_long changes restart patterns funds names
FUZZ_SECONDS ?= 600
PYTHON_TOOLS = target/python-tools
SPARK = target/spark-tools
PEERS ?= target/peers

run: build
	target/release/txlens $(if $(DATA),"$(DATA)")

build: libtorch drivers
	cargo build --release --locked

# In the release profile, so that running and testing share one build of the dependencies.
test: libtorch drivers
	cargo test --release --locked

test-accuracy: libtorch drivers
	cargo test --release --locked --test it accuracy_on_elliptic -- --ignored

test-postgres: libtorch drivers
	scripts/with-postgres.sh cargo test --release --locked --test it postgresql -- --ignored

# It needs Java 17 or later.
test-spark: libtorch drivers $(SPARK)/ready
	PATH="$(CURDIR)/$(SPARK)/bin:$$PATH" cargo test --release --locked --test it spark -- --ignored

lint: libtorch $(PYTHON_TOOLS)/ready
	cargo fmt --check
	cargo clippy --release --locked --all-targets --all-features -- -D warnings
	RUSTDOCFLAGS='-D warnings' cargo doc --release --locked --no-deps --lib --document-private-items
	$(PYTHON_TOOLS)/bin/ruff check --no-cache .
	$(PYTHON_TOOLS)/bin/ruff format --no-cache --check .
	$(PYTHON_TOOLS)/bin/mypy --cache-dir $(PYTHON_TOOLS)/mypy

fuzz: libtorch
	fuzz/run.sh $(FUZZ_SECONDS)

bench: build $(PEERS)/ready
	$(PEERS)/bin/python -B bench/run.py --shared "$(SHARED)" $(BENCH)

recording: build $(PEERS)/ready
	$(PEERS)/bin/python -B bench/recording.py

dist: libtorch
	scripts/build-wheel.sh

libtorch:
	@scripts/install-libtorch.sh

drivers:
	@scripts/install-drivers.sh

$(PYTHON_TOOLS)/ready:
	python3 -m venv $(@D) && $(@D)/bin/pip install --quiet 'ruff==0.14.*' 'mypy==1.18.*' && touch $@

$(SPARK)/ready:
	python3 -m venv $(@D) && $(@D)/bin/pip install --quiet 'pyspark==4.3.*' pyarrow pandas && touch $@

$(PEERS)/ready:
	python3 -m venv $(@D) && $(@D)/bin/pip install -r "$(SHARED)/reference/requirements.txt" faker nomenklatura pillow polars pyte && touch $@
