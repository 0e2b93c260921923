"""A node that runs by itself on the host, because no plan can know the sizes of its results."""

import copy
import time
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from opgraph.dtypes import STRING
from opgraph.graph.value import Node
from opgraph.kernels.tasks import DynamicKernel
from opgraph.passes.plan_graph import refuse_if_too_large
from opgraph.registry import dispatch
from opgraph.registry.calls import call_kernel
from opgraph.registry.inference import Inferred, infer
from opgraph.runtime.lowering import refuse_fallback
from opgraph.runtime.resources import Resources, Run, Runnable, Timing
from opgraph.shape_inference.plan_symbols import Numbers, evaluated, has_plan_symbols
from opgraph.shape_inference.tensor_type import MOST_TRACKED_VALUES, TensorType

_MOST_CHECKS = 512


class HostCall(Runnable):
    """Takes the values of `node.operands`."""

    def __init__(self, node: Node, resources: Resources) -> None:
        self._attrs = node.attrs
        self._node, self._resources = node, resources
        self._checked: dict[Hashable, Inferred] = {}  # checking takes longer than most of these kernels
        self._kernel, self._fallback = _chosen_kernel(node, resources.device.name)
        self.kernel_name = "numpy" if self._fallback else "native"
        if self._fallback:
            refuse_fallback(resources.device, node.op.name, node.name, self._fallback)

    def bind(self, numbers: Numbers) -> Runnable:
        if not has_plan_symbols(tuple(self._attrs.values())):
            return self
        bound = copy.copy(self)
        bound._attrs, bound._checked = {name: evaluated(value, numbers) for name, value in self._attrs.items()}, {}
        return bound

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        node, started = self._node, time.perf_counter()
        to_host = self._resources.device.to_host
        given = iter([value if value.shape is None else to_host(value) for value in values])
        arrays = [None if value is None else next(given) for value in node.inputs]
        late = tuple([_hashable(array.tolist()) for array in given])
        key = late, *[_described(array, node.op.dynamic) for array in arrays if array is not None]
        if (inferred := self._checked.get(key)) is None:
            if len(self._checked) >= _MOST_CHECKS:
                self._checked.clear()
            inferred = self._checked[key] = self._check(arrays, late)
        results = call_kernel(self._kernel, node.op, node.name, arrays, inferred.attrs, inferred.types)
        if run.timings is not None:
            run.timings.append(Timing(node.name, self.kernel_name, time.perf_counter() - started))
        return results

    def _check(self, arrays: Sequence[Any], late: Sequence[Any]) -> Inferred:
        node = self._node
        types = [None if array is None else TensorType.of(array, with_values=node.op.dynamic) for array in arrays]
        inferred = infer(node.op, types, {**self._attrs, **dict(zip(node.late_attrs, late, strict=True))}, node.name)
        for type_ in inferred.types:
            refuse_if_too_large(node.op, node.name, type_, self._resources.options.limits)
        return inferred

    def describe(self) -> list[str]:
        kernel = f"numpy: {self._fallback}" if self._fallback else "native"
        return [f'{self._node.op.name} "{self._node.name}"  [{kernel}]']


def _chosen_kernel(node: Node, device: str) -> tuple[Callable[..., Any], str]:
    """Return the kernel, and if it is the reference's, the reason."""
    if any(value.type.is_list for value in (*node.operands, *node.outputs)):
        reason = "lists live on the host"
    elif node.op.file is None and isinstance(own := dispatch.kernel(node.op, device), DynamicKernel):
        if not (reason := own.objection([value.dtype for value in node.operands], node.attrs)):
            return own.function, ""
    elif any(value.dtype == STRING for value in (*node.operands, *node.outputs)):
        reason = "strings live on the host"
    else:
        reason = "its sizes depend on the data"
    return dispatch.kernel(node.op, "reference"), reason


def _described(array: Any, with_values: bool) -> Hashable:
    """Return all that an array's type tells, in less time than making that takes."""
    has_values = with_values and array.shape is not None and array.size <= MOST_TRACKED_VALUES
    return array.dtype, array.shape, has_values and array.dtype.kind in "iu" and array.tobytes()


def _hashable(numbers: Any) -> Any:
    return tuple(map(_hashable, numbers)) if isinstance(numbers, list) else numbers
