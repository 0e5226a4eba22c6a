#!/usr/bin/env bash
# Installs the committed tree in each way that docs/install.md gives, and runs the demo outside the checkout.
#
# Usage: tools/release_check.sh [crate] [cargo-git] [pip-git] [wheel] [sdist]     (default: all)
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
url=file://$root
commit=$(git -C "$root" rev-parse HEAD)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The installs share their built dependencies. CFLAGS is the one that the manual gives for cargo.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}
cargo_install() { CFLAGS=-DHAVE_LIBLZMA=1 cargo install --locked --root "$prefix" "$@"; }

pip_install() {
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install --quiet "$1"
    "$prefix/bin/ctrlpack" demo --quiet >/dev/null
    "$prefix/bin/python" -c 'import ctrlpack; assert ctrlpack.open("demo/controls.cpk").query("chr1").any()'
}

maturin() {
    [ -d tools ] || { python3 -m venv tools && tools/bin/pip install --quiet maturin; }
    (cd "$root" && "$work/tools/bin/maturin" "$@" --out "$work/dist")
}

[ $# -gt 0 ] || set -- crate cargo-git pip-git wheel sdist
for way in "$@"; do
    prefix=$work/$way
    case $way in
        crate)
            cargo package --locked --no-verify --manifest-path "$root/Cargo.toml" --target-dir packaged
            tar -xzf packaged/package/ctrlpack-*.crate
            cargo_install --path ctrlpack-*/
            ;;
        cargo-git) cargo_install --git "$url" --rev "$commit" ctrlpack ;;
        pip-git) pip_install "git+$url@$commit" ;;
        wheel) maturin build --release && pip_install dist/*.whl ;;
        sdist) maturin sdist && pip_install dist/*.tar.gz ;;
        *) echo "release check: no way to install is called $way" >&2 && exit 1 ;;
    esac
    rm -rf demo
    "$prefix/bin/ctrlpack" demo --quiet
    test -s demo/demo_peaks.narrowPeak
    echo "release check: $way passed"
done
