"""The `ctrlpack` command, as the wheel installs it."""

import sys

from . import _native


def main() -> int:
    return _native.run(["ctrlpack", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
