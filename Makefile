# `make demo` and `make test` install what they need. `.ci/run` runs the other checks too.

VENV := .venv
PYTHON := $(VENV)/bin/python
PYTHON_FILES = $(shell git ls-files '*.py' '*.pyi')
PYTHON_SOURCE = $(shell git ls-files '*.py' '*.pyi' | grep -Ev '(^|/)(tests/|test_)')

# Tests check this crate's arithmetic and assertions, and share their built dependencies with the release.
CHECKED := --config profile.release.package.ctrlpack.overflow-checks=true \
           --config profile.release.package.ctrlpack.debug-assertions=true
# PyO3 turns on features of shared dependencies. With PACKAGES=--workspace, the command and the Python module
# are built from the same ones, once.
PACKAGES ?=
# Where rustup puts cargo, for a shell that was opened before it did.
export PATH := $(PATH):$(HOME)/.cargo/bin

.PHONY: build demo test test-data test-workflow test-python test-manual release-check lint setup spec goldens bench fuzz

build: setup
	cargo build --release --locked $(PACKAGES)

demo: build
	cargo run --release --locked --quiet -- demo

# Testing leaves the checked, slower binary in target/release, so build again afterwards.
test: setup
	cargo test --release --locked $(PACKAGES) $(CHECKED)
	$(MAKE) build

# Needs the real data in ../shared. The tests against nginx run here too.
test-data: $(VENV)/installed
	tools/setup.sh build data server
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" cargo test --release --locked $(PACKAGES) $(CHECKED) --tests -- --ignored
	$(MAKE) build

lint: setup $(VENV)/installed
	cargo fmt --check --all
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --release --locked --workspace --all-targets -- --deny warnings
	cargo clippy --release --locked --no-default-features -- --deny warnings
	cp Cargo.lock fuzz/
	cargo clippy --release --manifest-path fuzz/Cargo.toml --target-dir target -- --deny warnings
	! cargo tree --locked --no-default-features --edges no-dev | grep clang-sys
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check $(PYTHON_FILES)
	$(if $(PYTHON_SOURCE),$(VENV)/bin/mypy $(PYTHON_SOURCE))

# The specification's own reader, on the golden packs and on thin, usual and deep packs that ctrlpack writes.
spec: build $(VENV)/installed
	$(PYTHON) format-spec/goldens.py
	set -e; for study in 0.05 1 '1 --compact' 300; do \
	    target/release/ctrlpack simulate --outdir target/tmp/spec --megabases 1 --controls 9 --bed --control-depth $$study; \
	    PYTHONPATH=format-spec $(PYTHON) -m cpk target/tmp/spec/*.cpk; \
	done

# The Snakemake workflow, run on this machine.
test-workflow: build $(VENV)/installed
	$(PYTHON) -m pip install --quiet pytest --requirement tools/workflow/requirements.txt
	$(PYTHON) -m pytest --quiet tools/workflow

# The wheel, installed as a user would, against the command line; and its stubs against the compiled module.
test-python: setup $(VENV)/installed
	$(PYTHON) -m pip install --quiet .
	$(PYTHON) -m pytest --quiet python/tests
	$(PYTHON) -m mypy.stubtest --mypy-config-file mypy.ini ctrlpack._native

# The commands that the README and the tutorial show.
test-manual: build
	tools/run_manual.sh README.md docs/tutorial.md

# Every way to install, on the committed tree. It compiles the crate several times.
release-check:
	tools/setup.sh build python
	tools/release_check.sh

goldens: $(VENV)/installed
	$(PYTHON) format-spec/goldens.py --write

bench: setup
	cargo bench --locked --bench store

# Findings go to fuzz/artifacts. For one target: make fuzz FUZZ_TARGETS=pack FUZZ_SECONDS=60
FUZZ_SECONDS := 600
FUZZ_TARGETS := $(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs)))
fuzz: setup
	command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
	cp Cargo.lock fuzz/
	set -e; for target in $(FUZZ_TARGETS); do \
	    mkdir -p fuzz/corpus/$$target; \
	    cargo fuzz run --sanitizer none $$target fuzz/corpus/$$target fuzz/seeds/$$target/ -- \
	        -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=10; \
	done

setup:
	@tools/setup.sh build

$(VENV)/installed: tools/requirements.txt
	tools/setup.sh python
	python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --requirement $<
	touch $@
