#!/usr/bin/env bash
# Installs the system packages that are missing, with apt, dnf or Homebrew.
#
# Usage: tools/setup.sh [build] [data] [server] [python]
#   build   C and C++ compilers, and libclang for htslib's bindings
#   data    samtools and bedtools, which the real-data tests count with
#   server  nginx, which the tests of remote packs start
#   python  Python with venv, for the linters and the specification's reader
set -euo pipefail

fail() {
    echo "setup: $*" >&2
    exit 1
}

has() { command -v "$1" >/dev/null; }

has_libclang() {
    [ -n "${LIBCLANG_PATH:-}" ] && return
    # The library is of no use without the compiler's own headers, which Debian ships apart.
    compgen -G '/usr/lib/llvm-*/lib/libclang.so' >/dev/null || compgen -G '/usr/lib*/libclang.so' >/dev/null
}

# need APT DNF BREW: notes a missing package under the name that this system gives it.
packages=()
need() {
    if has apt-get; then packages+=("$1"); elif has dnf; then packages+=("$2"); else packages+=("${3:-$1}"); fi
}

check_build() {
    has cargo || fail "cargo is missing; install Rust from https://rustup.rs"
    if [ "$(uname)" = Darwin ]; then
        # Apple's command line tools hold both the compilers and libclang.
        xcode-select -p >/dev/null 2>&1 && return
        xcode-select --install
        fail "run this again once Apple's command line tools are installed"
    fi
    has cc && has c++ || need build-essential gcc-c++
    has_libclang || need libclang-dev clang-devel
}

check_data() {
    has samtools || need samtools samtools
    has bedtools || need bedtools BEDTools
}

check_server() {
    has nginx || has /usr/sbin/nginx || need nginx-light nginx nginx
}

check_python() {
    python3 -c 'import ensurepip, venv' 2>/dev/null || need python3-venv python3 python
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has sudo; then
        sudo "$@"
    else
        fail "ask an administrator to install ${packages[*]}, or set LIBCLANG_PATH if libclang is elsewhere"
    fi
}

for group in "${@:-build}"; do
    case $group in
        build | data | server | python) "check_$group" ;;
        *) fail "expected build, data, server or python, not $group" ;;
    esac
done
[ ${#packages[@]} = 0 ] && exit

echo "setup: installing ${packages[*]}" >&2
if has apt-get; then
    as_root apt-get update --quiet
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends "${packages[@]}"
elif has dnf; then
    as_root dnf install --assumeyes "${packages[@]}"
elif [ "$(uname)" = Darwin ] && has brew; then
    brew install "${packages[@]}"
else
    fail "install these, which Debian calls ${packages[*]}, and run this again"
fi
