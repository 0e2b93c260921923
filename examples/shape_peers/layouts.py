"""ONNX and PyTorch keep channels first, so a call in another layout is put to them with its axes moved."""

from opgraph.testing import Call

Shape = tuple[int, ...]


def input_shapes(call: Call) -> list[Shape]:
    """Return the shapes of the inputs that are given, with channels first."""
    ports = call.op.inputs
    given = ((port, shape) for port, shape in zip(ports, call.input_shapes, strict=True) if shape is not None)
    return [
        (shape[0], shape[-1], *shape[1:-1]) if call.attrs.get(port.follows) == "channels_last" and shape[2:] else shape
        for port, shape in given
    ]


def in_layout(call: Call, shape: Shape | None) -> Shape | None:
    """Return a result's shape in the call's layout."""
    is_last = call.attrs.get("layout") == "channels_last"
    return (shape[0], *shape[2:], shape[1]) if is_last and shape and shape[2:] else shape
