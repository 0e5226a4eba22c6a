"""Verifies each pack that is named: python -m cpk PACK..."""

import sys
from pathlib import Path

from .model import Invalid
from .read import Reader

for path in sys.argv[1:]:
    try:
        reader = Reader(Path(path).read_bytes())
        reader.verify()
    except Invalid as rule:
        sys.exit(f"{path}: breaks the rule `{rule}`")
    print(f"{path}: OK, digest {reader.digest()}")
