"""Matrix products."""

from opgraph.exporters.onnx.mapping import maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator


def _flipped(t: Translator, x: Tensor) -> Tensor:
    if x.type.shape is None:
        return t.Einsum(x, equation="...ij->...ji")
    return x.transposed([*range(x.rank - 2), x.rank - 1, x.rank - 2])


@maps("matmul", to="MatMul")
def matmul(t: Translator, a: Tensor, b: Tensor, *, transpose_a: bool, transpose_b: bool) -> Tensor:
    return t.MatMul(_flipped(t, a) if transpose_a else a, _flipped(t, b) if transpose_b else b)


@maps("einsum", to="MatMul, or Einsum where a rank is not known")
def einsum(t: Translator, *xs: Tensor, equation: str) -> Tensor | None:
    # Runtimes pack the weights of a MatMul, and fuse it with its neighbours.
    return t.Einsum(*xs, equation=equation) if any(x.type.shape is None for x in xs) else None
