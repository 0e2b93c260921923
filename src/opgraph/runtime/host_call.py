"""A node that runs by itself on the host, because no plan can know the sizes of its results."""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opgraph.dtypes import STRING
from opgraph.graph.value import Node
from opgraph.kernels.tasks import DynamicKernel
from opgraph.registry import dispatch
from opgraph.registry.calls import call_kernel, call_unchecked
from opgraph.runtime.host_inference import HostInference
from opgraph.runtime.lowering import refuse_fallback
from opgraph.runtime.resources import Resources, Run, Runnable, Timing
from opgraph.shape_inference.plan_symbols import Numbers, evaluated, has_plan_symbols


class HostCall(Runnable):
    """Takes the values of `node.operands`."""

    def __init__(self, node: Node, resources: Resources) -> None:
        self._node, self._resources = node, resources
        self._inference = HostInference(node, node.attrs, resources.options.limits)
        self._has_only_inputs = not node.late_attrs and all(value is not None for value in node.inputs)
        self._kernel, self._fallback = _chosen_kernel(node, resources.device.name)
        self.kernel_name = "numpy" if self._fallback else "native"
        if self._fallback:
            refuse_fallback(resources.device, node.op.name, node.name, self._fallback)

    def bind(self, numbers: Numbers) -> Runnable:
        if not has_plan_symbols(tuple(self._node.attrs.values())):
            return self
        bound = copy.copy(self)
        attrs = {name: evaluated(value, numbers) for name, value in self._node.attrs.items()}
        bound._inference = HostInference(self._node, attrs, self._resources.options.limits)
        return bound

    def run(self, values: Sequence[Any], run: Run) -> Sequence[Any]:
        node, started = self._node, time.perf_counter()
        to_host = self._resources.device.to_host
        arrays: list[Any] = [x if type(x) is np.ndarray or x.shape is None else to_host(x) for x in values]
        if self._has_only_inputs:
            types, attrs = self._inference.inferred(arrays, ())
        else:
            count, given = len(arrays) - len(node.late_attrs), iter(arrays)
            late = tuple([_hashable(array.tolist()) for array in arrays[count:]])
            types, attrs = self._inference.inferred(arrays[:count], late)
            arrays = [None if value is None else next(given) for value in node.inputs]
        if self._fallback:
            results = call_kernel(self._kernel, node.op, node.name, arrays, attrs, types)
        else:  # The property tests hold a native kernel to its types, as they do in a segment.
            results = call_unchecked(self._kernel, node.op, node.name, arrays, attrs)
        if run.timings is not None:
            run.timings.append(Timing(node.name, self.kernel_name, time.perf_counter() - started))
        return results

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


def _hashable(numbers: Any) -> Any:
    return tuple(map(_hashable, numbers)) if isinstance(numbers, list) else numbers
