"""Query packs of ChIP-seq controls, and call peaks against them.

pack = ctrlpack.open("controls.cpk")
counts = pack.query("chr1:1-1000")  # bins x columns
peaks = pack.call("ip.bam").peaks
"""

from ._native import VERSION as __version__
from ._native import DamagedPackError, set_threads
from ._pack import Pack, open
from ._results import Background, Calls

__all__ = ["Background", "Calls", "DamagedPackError", "Pack", "__version__", "open", "set_threads"]
