#!/usr/bin/env bash
# Runs the `sh` blocks of each Markdown page, in order and in an empty directory, with the built ctrlpack.
#
# Usage: tools/run_manual.sh PAGE...
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export PATH=$root/target/release:$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The build and the tests have run already, but later commands may need the demo's files.
make() { [ "${1:-}" != demo ] || ctrlpack demo; }
export -f make

for page in "$@"; do
    commands=$(awk '/^```/ { inside = $0 == "```sh"; next } inside' "$page")
    [ -n "$commands" ] || { echo "$page has no sh block" >&2; exit 1; }
    directory=$(mktemp -d "$work/XXXX")
    ln -s "$root/target" "$directory/target"
    # Without pipefail, as in a user's shell, where `| head` is no failure.
    (cd "$directory" && bash -eux -c "$commands") >"$work/log" 2>&1 || {
        tail -n 30 "$work/log" >&2
        echo "$page: a command failed" >&2
        exit 1
    }
    echo "$page: every command ran"
done
