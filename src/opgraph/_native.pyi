from collections.abc import Sequence

from opgraph.dtypes import Array
from opgraph.kernels.cpu import _simd

simd = _simd

class Kernel:
    @property
    def scratch_bytes(self) -> int: ...
    def run(self, arrays: Sequence[Array]) -> None: ...

def aligned_bytes(count: int) -> Array: ...
