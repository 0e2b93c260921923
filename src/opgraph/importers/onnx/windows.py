"""The attributes of sliding windows, which convolutions and pools share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from opgraph.graph.value import Value
from opgraph.importers.onnx.axes import with_rank
from opgraph.importers.onnx.translation import OnnxNode
from opgraph.importers.untranslated import Untranslatable
from opgraph.shape_inference.sizes import Size, maximum

Pairs = list[tuple[Size, Size]]


@dataclass
class Window:
    size: Sequence[Size]
    stride: Sequence[int]
    dilation: Sequence[int]

    @staticmethod
    def of(node: OnnxNode, size: Sequence[Size]) -> "Window":
        ones = (1,) * len(size)
        return Window(size, node.attr("strides", ()) or ones, node.attr("dilations", ()) or ones)

    @property
    def rank(self) -> int:
        return len(self.size)

    @property
    def extent(self) -> list[Size]:
        return [(size - 1) * dilation + 1 for size, dilation in zip(self.size, self.dilation, strict=True)]

    @property
    def is_dilated(self) -> bool:
        return any(dilation != 1 for dilation in self.dilation)


def filter_window(node: OnnxNode, x: Value, w: Value) -> tuple[Value, Value, Window]:
    """Return a convolution's operands with their ranks, and its window."""
    stated = node.attr("kernel_shape", ())
    shape = x.shape if w.shape is None else w.shape
    if shape is None and not stated:
        raise Untranslatable("the ranks of its input and of its filter are both unknown")
    rank = len(stated) + 2 if shape is None else len(shape)
    x, w = with_rank(x, rank), with_rank(w, rank)
    if w.type.is_concrete and stated and stated != w.type.sizes[2:]:
        raise Untranslatable(f"its kernel_shape is {list(stated)}, and its filter {w.type}")
    return x, w, Window.of(node, stated or w.type.sizes[2:])


def stated_pads(node: OnnxNode, rank: int) -> Pairs:
    pads = node.attr("pads", ()) or (0,) * 2 * rank
    if len(pads) != 2 * rank:
        raise Untranslatable(f"it has {len(pads)} pads for {rank} axes")
    return list(zip(pads[:rank], pads[rank:], strict=True))


def auto_pad(node: OnnxNode) -> str:
    mode: str = node.choice(
        "auto_pad", {each: each for each in ("", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")}, ""
    )
    return mode


def halves(total: Size, mode: str) -> tuple[Size, Size]:
    return (total // 2, total - total // 2) if mode == "SAME_UPPER" else (total - total // 2, total // 2)


def pads(node: OnnxNode, x: Value, window: Window) -> Pairs:
    stated, mode = stated_pads(node, window.rank), auto_pad(node)
    if not mode.startswith("SAME"):
        return [(0, 0)] * window.rank if mode == "VALID" else stated
    axes = zip(x.type.sizes[2:], window.extent, window.stride, strict=True)
    return [halves(maximum(extent - 1 - (length - 1) % stride, 0), mode) for length, extent, stride in axes]


def padding(node: OnnxNode, x: Value, window: Window) -> Any:
    """Return the `pad` of an op that has the word "same"."""
    pairs = pads(node, x, window)
    return "same" if auto_pad(node) == "SAME_UPPER" else pairs
