"""Complex numbers, which stay pairs of real ones, and Fourier transforms."""

from opgraph.dtypes import FLOAT16, FLOAT32, FLOAT64
from opgraph.exporters.onnx.mapping import Unexportable, maps
from opgraph.exporters.onnx.tensor import Tensor
from opgraph.exporters.onnx.translator import Translator

_NO_COMPLEX = "ONNX computes only with the parts of a complex number, so none can be fed, fetched or kept in a list"


@maps("as_complex", to="Nothing, where only the parts are read")
def as_complex(t: Translator, real: Tensor, imag: Tensor) -> Tensor:
    (z,) = t.refused("as_complex", [real, imag], t.expected, _NO_COMPLEX)
    if real.type.shape is None or real.type.shape != imag.type.shape:
        shape = t.shape_of(real + imag)
        real, imag = t.broadcast_to(real, shape=shape), t.broadcast_to(imag, shape=shape)
    z.wire.pairs = t.stack(real, imag, axis=-1)
    return z


@maps("as_pairs", to="Nothing")
def as_pairs(t: Translator, z: Tensor) -> Tensor:
    if z.wire.pairs is None:
        raise Unexportable(_NO_COMPLEX)
    return z.wire.pairs


def _transformed(t: Translator, x: Tensor, axis: int, **attrs: int) -> Tensor:
    """Add a DFT, whose first axis is a batch and whose last holds the parts."""
    batch = t.expand_dims(t.cast(x, dtype=FLOAT32 if x.dtype == FLOAT16 else x.dtype), axis=0)
    return t.Squeeze(t.DFT(batch, None, int(axis) - 1 if axis < 0 else int(axis) + 1, **attrs), [0])


@maps("fft", to="DFT")
def fft(t: Translator, x: Tensor, *, axis: int, inverse: bool) -> Tensor:
    if inverse and x.dtype == FLOAT64:  # ONNX Runtime would divide in float32
        length = t.cast(t.Gather(t.shape_of(x), int(axis) - 1 if axis < 0 else axis), dtype=FLOAT64)
        return t.flip(t.fft(t.flip(x, axis=-1), axis=axis), axis=-1) / length
    return _transformed(t, x, axis, inverse=int(inverse))


@maps("rfft", to="DFT")
def rfft(t: Translator, x: Tensor, *, axis: int) -> Tensor:
    return _transformed(t, t.expand_dims(x, axis=-1), axis, onesided=1)


@maps("irfft", to="Gather, DFT")
def irfft(t: Translator, x: Tensor, *, length: int, axis: int) -> Tensor:
    axis, places = int(axis) % (x.rank - 1), t.progression(0, 1, count=length)
    mirrored = t.gather(x, t.minimum(places, length - places), axis=axis)
    is_conjugate = t.expand_dims(places * 2 > length, axis=range(1, x.rank - axis)) & t.constant([False, True])
    return t.gather(t.fft(t.where(is_conjugate, -mirrored, mirrored), axis=axis, inverse=True), 0, axis=-1)
