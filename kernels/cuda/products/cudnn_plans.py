"""Convolution and attention as graphs of cuDNN's front end."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import methodcaller
from typing import Any, NamedTuple

from opgraph.dtypes import BFLOAT16, FLOAT16, FLOAT32, DType
from opgraph.kernels.cuda.card import Card
from opgraph.kernels.cuda.libraries import load_cudnn
from opgraph.kernels.cuda.maps import Shape
from opgraph.kernels.cuda.products.engines import Engine, Problem
from opgraph.options import Options

_TYPE_NAMES = {FLOAT16: "HALF", BFLOAT16: "BFLOAT16", FLOAT32: "FLOAT"}
_ROLES = ("left", "right", "residual", "bias", "query", "key", "value", "mask", "result")
_UIDS = {role: uid for uid, role in enumerate(_ROLES, 1)}

# For exact float32, cuDNN 9.19 ranks these engines first, with this tile. 9.29 still has them, but often lists none.
_UNLISTED_FUSED_ENGINE, _UNLISTED_BARE_ENGINE, _UNLISTED_TILE = 44, 70, 12


class Layout(NamedTuple):
    """A tensor as cuDNN takes it: channels or heads second, wherever the strides put them."""

    sizes: Shape
    strides: Shape


@dataclass
class _Plan(Engine):
    graph: Any
    index: int
    name: str
    workspace_bytes: int

    def start(self, addresses: Mapping[str, int], workspace: int, card: Card, stream: Any) -> None:
        load_cudnn().set_stream(card.cudnn_handle, stream.ptr)
        numbered = {_UIDS[role]: address for role, address in addresses.items()}
        self.graph.execute_plan_at_index(numbered, workspace, self.index, card.cudnn_handle)


@dataclass(frozen=True)
class _CudnnProblem(Problem):
    library = "cudnn"
    result: Layout

    @abstractmethod
    def _add_nodes(self, graph: Any) -> Any:
        """Add the problem's work to a graph, and return its result."""

    def graph(self, card: Card, **keywords: Any) -> Any:
        """Return the problem as a graph, or raise one of cuDNN's refusals."""
        stored, summed = _data_type(self.dtype), _data_type(FLOAT32)
        types = {"io_data_type": stored, "intermediate_data_type": summed, "compute_data_type": summed}
        graph = load_cudnn().pygraph(**types, **card.cudnn_target(), **keywords)
        result = self._add_nodes(graph)
        result.set_dim(self.result.sizes).set_stride(self.result.strides)
        result.set_output(True).set_data_type(stored).set_uid(_UIDS["result"])
        graph.validate()
        graph.build_operation_graph()
        return graph

    def _operand(self, graph: Any, role: str, dtype: DType | None = None) -> Any:
        sizes, strides = getattr(self, role)
        data_type = _data_type(self.dtype if dtype is None else dtype)
        return graph.tensor(dim=sizes, stride=strides, data_type=data_type, uid=_UIDS[role])


@dataclass(frozen=True)
class Convolution(_CudnnProblem):
    """relu(operation(left, right) + residual + bias), where all but the operation are optional."""

    operation: str  # a method of cuDNN's graph
    left: Layout
    right: Layout
    geometry: tuple[tuple[str, Shape], ...]  # the method's keywords
    residual: Layout | None = None
    bias: Layout | None = None
    relu: bool = False

    def _add_nodes(self, graph: Any) -> Any:
        left, right = self._operand(graph, "left"), self._operand(graph, "right")
        result = getattr(graph, self.operation)(left, right, **dict(self.geometry))
        result.set_dim(self.result.sizes).set_stride(self.result.strides)
        if self.residual:  # The precompiled engines know this order alone.
            result = graph.add(result, self._operand(graph, "residual"))
        if self.bias:
            result = graph.bias(result, self._operand(graph, "bias"))
        return graph.relu(result) if self.relu else result

    def engines(self, options: Options, card: Card) -> Iterator[Engine]:
        cudnn = load_cudnn()
        sources = [
            methodcaller("create_execution_plans", [mode]) for mode in (cudnn.heur_mode.A, cudnn.heur_mode.FALLBACK)
        ]
        if self.operation == "conv_fprop" and self.dtype == FLOAT32:
            engine = _UNLISTED_FUSED_ENGINE if self.bias else _UNLISTED_BARE_ENGINE
            sources.insert(
                1, methodcaller("create_execution_plan", engine, {cudnn.knob_type.TILE_SIZE: _UNLISTED_TILE})
            )
        for list_plans in sources:
            try:
                list_plans(graph := self.graph(card))
            except _refusals():
                continue
            graph.deselect_numeric_notes(
                [getattr(cudnn.numerical_note, note) for note in self._unwanted_notes(options)]
            )
            graph.deselect_behavior_notes([cudnn.behavior_note.RUNTIME_COMPILATION])  # Each takes a second to build.
            yield from _built_plans(graph)

    def _unwanted_notes(self, options: Options) -> Iterator[str]:
        yield "REDUCED_PRECISION_REDUCTION"
        # Both spread one NaN, or the rounding error of one large value, beyond the windows that hold it.
        yield from ("FFT", "WINOGRAD")
        if self.dtype == FLOAT32 and not options.tf32:
            yield "TENSOR_CORE"
        if self.dtype != FLOAT32 or not options.tf32:
            yield "DOWN_CONVERT_INPUTS"
        if options.deterministic:
            yield "NONDETERMINISTIC"


@dataclass(frozen=True)
class Attention(_CudnnProblem):
    """The op of that name. Its mask is float32, since the half-width types round the usual fillers to infinity."""

    query: Layout
    key: Layout
    value: Layout
    mask: Layout | None
    scale: float
    causal: bool

    def _add_nodes(self, graph: Any) -> Any:
        result, _ = graph.sdpa(
            *(self._operand(graph, role) for role in ("query", "key", "value")),
            attn_scale=self.scale,
            bias=self._operand(graph, "mask", FLOAT32) if self.mask else None,
            diagonal_band_right_bound=0 if self.causal else None,
            generate_stats=False,
        )
        return result

    def engines(self, options: Options, card: Card) -> Iterator[Engine]:
        """Yield one at most, since each is compiled as it is built.

        The front end's kernel cache is no help: with cuDNN 9.19, a kernel from it gave wrong results for other sizes.
        """
        try:
            graph = self.graph(card)
            graph.create_execution_plans([load_cudnn().heur_mode.A])
        except _refusals():
            return
        if plan := next(_built_plans(graph), None):
            yield plan


def _data_type(dtype: DType) -> Any:
    return getattr(load_cudnn().data_type, _TYPE_NAMES[dtype])


def _refusals() -> tuple[type[Exception], ...]:
    return load_cudnn().cudnnGraphNotSupportedError, RuntimeError


def _built_plans(graph: Any) -> Iterator[_Plan]:
    for index in range(graph.get_execution_plan_count()):
        try:
            graph.build_plan_at_index(index)
        except _refusals():
            continue
        name = str(graph.get_plan_name_at_index(index)).partition("_")[0]
        yield _Plan(graph, index, name, graph.get_workspace_size_plan_at_index(index))
