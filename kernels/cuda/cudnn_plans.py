"""Asks cuDNN for an engine that computes one product, and launches it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from opgraph.dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, DType, accumulator
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.launches import AddressOf, Launch
from opgraph.kernels.cuda.libraries import cupy, load_cudnn
from opgraph.kernels.cuda.maps import Shape
from opgraph.kernels.cuda.streams import capture, seconds_taken
from opgraph.kernels.tasks import Step, Tensor
from opgraph.options import Options

_TYPE_NAMES = {FLOAT16: "HALF", BFLOAT16: "BFLOAT16", FLOAT32: "FLOAT", FLOAT64: "DOUBLE"}
_ROLES = (
    "left",
    "right",
    "residual",
    "bias",
    "result",
)  # A tensor's number in a cuDNN graph is its place here, from 1.
_WORKSPACE_LIMIT = 2 << 30  # bytes, unless the user sets one
_TUNED_ENGINES = 16
_TUNING_LAUNCHES = 3


class Layout(NamedTuple):
    """A tensor as cuDNN takes it: channels before the spatial axes, wherever the strides put them."""

    sizes: Shape
    strides: Shape


@dataclass(frozen=True)
class Problem:
    """relu(operation(left, right) + residual + bias), where all but the operation are optional."""

    operation: str  # a method of cuDNN's graph
    dtype: DType
    left: Layout
    right: Layout
    result: Layout
    geometry: tuple[tuple[str, Shape], ...] = ()  # the method's keywords
    residual: Layout | None = None
    bias: Layout | None = None
    relu: bool = False


@dataclass(frozen=True)
class Engine:
    """One of the plans of a cuDNN graph, built and ready."""

    graph: Any
    index: int
    workspace_bytes: int

    @property
    def name(self) -> str:
        return str(self.graph.get_plan_name_at_index(self.index)).partition("_")[0]

    def start(self, addresses: Mapping[str, int], workspace: int, card: Card, stream: Any) -> None:
        numbered = {_ROLES.index(role) + 1: address for role, address in addresses.items()}
        with card.cudnn_lock:
            load_cudnn().set_stream(card.cudnn_handle, stream.ptr)
            self.graph.execute_plan_at_index(numbered, workspace, self.index, card.cudnn_handle)


@dataclass(frozen=True)
class CudnnLaunch(Launch):
    """An engine with the tensor for each of its roles."""

    engine: Engine
    tensors: Mapping[str, Tensor]
    workspace: Tensor | None

    def start(self, address_of: AddressOf, card: Card, stream: Any) -> None:
        addresses = {role: address_of(tensor) for role, tensor in self.tensors.items()}
        self.engine.start(addresses, address_of(self.workspace) if self.workspace else 0, card, stream)


def cudnn_step(
    problem: Problem, tensors: Mapping[str, Tensor], label: str, options: Options, card: Card
) -> Step | None:
    """Return the step that solves a problem, or None if no engine that the options allow can."""
    engine = _choose_engine(problem, replace(options, threads=None, strict=False, optimize=True), card)
    if engine is None:
        return None
    workspace = Tensor(np.dtype("uint8"), (engine.workspace_bytes,)) if engine.workspace_bytes else None
    reads = [tensor for role, tensor in tensors.items() if role != "result"]
    launch = CudnnLaunch(engine, tensors, workspace)
    return Step(f"cudnn {label} ({problem.dtype}, {engine.name})", launch, reads, [tensors["result"]], workspace)


@lru_cache(maxsize=2048)
def _choose_engine(problem: Problem, options: Options, card: Card) -> Engine | None:
    with card.cudnn_lock:
        engines = _allowed_engines(problem, options, card)
        # Timings vary, and with them the winner and its rounding.
        if not options.autotune or options.deterministic:
            return next(engines, None)
        with card.selected():
            return _fastest(list(islice(engines, _TUNED_ENGINES)), problem, card)


def _allowed_engines(problem: Problem, options: Options, card: Card) -> Iterator[Engine]:
    """Yield the engines that can solve a problem, in the order of cuDNN's expectations."""
    cudnn = load_cudnn()
    refusals = (cudnn.cudnnGraphNotSupportedError, RuntimeError)
    graph = _describe(problem, card)
    try:
        graph.validate()
        graph.build_operation_graph()
        graph.create_execution_plans([cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK])
    except refusals:
        return
    graph.deselect_numeric_notes([getattr(cudnn.numerical_note, note) for note in _unwanted_notes(problem, options)])
    graph.deselect_behavior_notes([cudnn.behavior_note.RUNTIME_COMPILATION])  # Each would take a second to build.
    for index in range(graph.get_execution_plan_count()):
        try:
            graph.build_plan_at_index(index)
        except refusals:
            continue
        workspace_bytes = graph.get_workspace_size_plan_at_index(index)
        if workspace_bytes <= (_WORKSPACE_LIMIT if options.workspace_limit is None else options.workspace_limit):
            yield Engine(graph, index, workspace_bytes)


def _unwanted_notes(problem: Problem, options: Options) -> Iterator[str]:
    yield "REDUCED_PRECISION_REDUCTION"
    yield "FFT"  # It spreads one NaN, or the rounding error of one large value, over the whole picture.
    if problem.dtype == FLOAT32 and not options.tf32:
        yield "TENSOR_CORE"
    if problem.dtype != FLOAT32 or not options.tf32:
        yield "DOWN_CONVERT_INPUTS"
    if options.deterministic:
        yield "NONDETERMINISTIC"


def _describe(problem: Problem, card: Card) -> Any:
    cudnn = load_cudnn()
    stored, summed = (getattr(cudnn.data_type, _TYPE_NAMES[d]) for d in (problem.dtype, accumulator(problem.dtype)))
    graph = cudnn.pygraph(
        io_data_type=stored, intermediate_data_type=summed, compute_data_type=summed, **card.cudnn_target()
    )

    def operand(role: str) -> Any:
        sizes, strides = getattr(problem, role)
        return graph.tensor(dim=sizes, stride=strides, data_type=stored, uid=_ROLES.index(role) + 1)

    result = getattr(graph, problem.operation)(operand("left"), operand("right"), **dict(problem.geometry))
    result.set_dim(problem.result.sizes).set_stride(problem.result.strides)
    if problem.residual:  # The precompiled engines know this order alone.
        result = graph.add(result, operand("residual"))
    if problem.bias:
        result = graph.bias(result, operand("bias"))
    if problem.relu:
        result = graph.relu(result)
    result.set_dim(problem.result.sizes).set_stride(problem.result.strides)
    result.set_output(True).set_data_type(stored).set_uid(_ROLES.index("result") + 1)
    return graph


def _fastest(engines: list[Engine], problem: Problem, card: Card) -> Engine | None:
    if len(engines) < 2:
        return next(iter(engines), None)
    layouts = {role: layout for role in _ROLES if (layout := getattr(problem, role))}
    buffers = {role: cupy.zeros(layout.sizes, problem.dtype) for role, layout in layouts.items()}
    addresses = {role: buffer.data.ptr for role, buffer in buffers.items()}
    workspace = cupy.empty(max(engine.workspace_bytes for engine in engines), np.uint8)

    def seconds(engine: Engine) -> float:
        def start(stream: Any) -> None:
            engine.start(addresses, workspace.data.ptr, card, stream)

        start(cupy.cuda.get_current_stream())  # An engine loads its code at its first launch.
        # A graph keeps Python's time out of the measurement, and is how the engine will run.
        graph = capture([start] * _TUNING_LAUNCHES)
        return min(seconds_taken([graph.launch] * 3))

    return min(engines, key=seconds)
