"""Runs one op at once on arrays, through the same planner as a session."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from opgraph.errors import Error, suggestion
from opgraph.graph.graph import Graph
from opgraph.graph.literals import as_array, literal_dtypes
from opgraph.graph.size_values import is_late
from opgraph.kernels.seeds import seeded
from opgraph.options import Options
from opgraph.registry.inference import infer, node_title
from opgraph.registry.schema import Op
from opgraph.runtime.feeds import is_on_gpu
from opgraph.runtime.function import Function
from opgraph.runtime.resources import Resources, Run, open_device
from opgraph.shape_inference.sizes import Expression
from opgraph.shape_inference.tensor_type import TensorType

_settings: ContextVar[tuple[str | None, Options]] = ContextVar("eager_settings", default=(None, Options()))


@contextmanager
def eager(*, device: str | None = None, **switches: Any) -> Iterator[None]:
    """Choose how ops on arrays run inside a `with` block. It takes a Session's device and switches.

    By default CuPy arrays run on "cuda", and others on "cpu".
    """
    known = [field.name for field in fields(Options)]
    for name in switches:
        if name not in known:
            raise Error(f"there is no switch {name!r}.{suggestion(name, known)}")
    outer_device, options = _settings.get()
    token = _settings.set((device or outer_device, replace(options, **switches)))
    try:
        with seeded(_settings.get()[1].seed) if "seed" in switches else nullcontext():
            yield
    finally:
        _settings.reset(token)


def run_now(op: Op, inputs: Sequence[Any], attrs: Mapping[str, Any], name: str | None) -> tuple[Any, ...]:
    if name is not None and not isinstance(name, str):
        raise Error(f"a node needs a name that is text, and {name!r} is not one")
    if is_late(list(attrs.values())) or any(isinstance(given, Expression) for given in inputs):
        raise Error(f"{node_title(op.name, name or '')}: a symbolic size has no value in a call on arrays alone")
    chosen, options = _settings.get()
    on_gpu = any(map(is_on_gpu, inputs))
    resources = _resources("cuda" if on_gpu else chosen or "cpu", options)
    device = resources.device
    arrays = [device.to_device(given) if is_on_gpu(given) else given for given in inputs]
    arrays = [
        given if given is None or is_on_gpu(given) else as_array(given, dtype)
        for given, dtype in zip(arrays, literal_dtypes(op, arrays), strict=True)
    ]
    types = tuple(None if array is None else TensorType.of(array) for array in arrays)
    checked = infer(op, types, attrs, name or "").attrs
    values = [array for array in arrays if array is not None]
    plan = _function(resources, op, types, tuple(checked.items()), name or "").plan_for(values)
    results = plan.run(values, Run(options.limits.loop_steps))
    for place in plan.borrowed:
        results[place] = results[place].copy()
    return tuple(map(device.to_device if on_gpu else device.to_host, results))


@lru_cache(maxsize=8)
def _resources(device: str, options: Options) -> Resources:
    return Resources(open_device(device, options))


@lru_cache(maxsize=256)
def _function(
    resources: Resources,
    op: Op,
    types: tuple[TensorType | None, ...],
    attrs: tuple[tuple[str, Hashable], ...],
    name: str,
) -> Function:
    graph = Graph()
    inputs = [None if type_ is None else graph.typed_input(type_) for type_ in types]
    outputs = graph.add(op, inputs, dict(attrs))
    outputs[0].node.name = name
    return Function(resources, [outputs[0].node], graph.inputs, outputs)
