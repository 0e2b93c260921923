"""A call in PyTorch: what it gives on meta tensors, which have only shapes, and what it gives on the CPU."""

from functools import partial
from typing import Any

import torch
from layouts import in_layout, input_shapes
from torch.nn import functional

from opgraph.testing import Call


def windowed(op: str, attrs: dict[str, Any], x: torch.Tensor, *weights: torch.Tensor) -> torch.Tensor | None:
    axes, pad = len(attrs["stride"]), attrs["pad"]
    if axes not in (1, 2, 3) or x.ndim != axes + 2 or pad == "same" or any(before != after for before, after in pad):
        return None
    window = {"stride": attrs["stride"], "padding": [before for before, _ in pad]}
    if op in ("max_pool", "avg_pool"):
        return getattr(functional, f"{op}{axes}d")(x, attrs["size"], ceil_mode=attrs["cover_all"], **window)
    if attrs.get("cover_all") or attrs.get("out_size") is not None:
        return None
    convolve = getattr(functional, f"{'conv' if op == 'conv' else 'conv_transpose'}{axes}d")
    return convolve(x, *weights, dilation=attrs["dilation"], groups=attrs["groups"], **window)


def result_of(op: str, attrs: dict[str, Any], x: torch.Tensor, *others: torch.Tensor) -> torch.Tensor | None:
    """Return None where PyTorch cannot say the same."""
    match op:
        case "normalize":
            gamma, beta, mean, variance = others
            return functional.batch_norm(x, mean, variance, gamma, beta)
        case "slice":
            cuts = list(zip(attrs["start"], attrs["size"], attrs["step"], strict=True))
            if any(step < 0 for _, _, step in cuts):
                return None
            return x[tuple(slice(start, start + size * step, step) for start, size, step in cuts)]
        case "matmul":
            return (x.mT if attrs["transpose_a"] else x) @ (others[0].mT if attrs["transpose_b"] else others[0])
    return windowed(op, attrs, x, *others)


def on(device: str, call: Call) -> Any:
    y = result_of(call.op.name, dict(call.attrs), *(torch.ones(shape, device=device) for shape in input_shapes(call)))
    return NotImplemented if y is None else [in_layout(call, tuple(y.shape))]


shapes, kernel = partial(on, "meta"), partial(on, "cpu")
