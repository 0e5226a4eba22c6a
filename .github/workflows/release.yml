# A tag such as v0.1.0 builds binaries and wheels, runs the demo with each, and drafts a release of them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The manylinux images have an old glibc, so that what is built there runs on most clusters.
          - { name: linux-x86_64, os: ubuntu-24.04, image: quay.io/pypa/manylinux_2_28_x86_64 }
          - { name: linux-aarch64, os: ubuntu-24.04-arm, image: quay.io/pypa/manylinux_2_28_aarch64 }
          - { name: macos-x86_64, os: macos-15-intel, image: "" }
          - { name: macos-arm64, os: macos-15, image: "" }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.image }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - if: runner.os == 'Linux'
        run: echo /opt/python/cp312-cp312/bin >> "$GITHUB_PATH"
      - name: Build
        run: |
          tools/setup.sh build
          python3 -m venv .venv
          .venv/bin/pip install maturin
          cargo build --release --locked --workspace
          .venv/bin/maturin build --release --out dist
      - name: Run the demo with the binary and with the wheel
        run: |
          .venv/bin/pip install dist/*.whl
          cd "$RUNNER_TEMP"
          "$GITHUB_WORKSPACE/target/release/ctrlpack" demo --outdir binary
          "$GITHUB_WORKSPACE/.venv/bin/ctrlpack" demo --outdir wheel
          cmp binary/demo_peaks.narrowPeak wheel/demo_peaks.narrowPeak
      - name: Archive the binary, with its manual pages and completions
        env:
          ARCHIVE: ctrlpack-${{ matrix.name }}
        run: |
          mkdir -p "$ARCHIVE/completions"
          cp target/release/ctrlpack README.md LICENSE "$ARCHIVE"
          "$ARCHIVE/ctrlpack" manpage --outdir "$ARCHIVE/man1"
          for shell in bash zsh fish; do
            "$ARCHIVE/ctrlpack" completions "$shell" > "$ARCHIVE/completions/ctrlpack.$shell"
          done
          tar -czf "dist/$ARCHIVE.tar.gz" "$ARCHIVE"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.whl *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
