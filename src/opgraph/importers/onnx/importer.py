"""Translates ONNX's nodes into a graph and its subgraphs."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from opgraph.dtypes import Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Value
from opgraph.graph.warning import warn_user
from opgraph.importers.constants import Constants
from opgraph.importers.limits import Budget, LimitError
from opgraph.importers.onnx import schemas
from opgraph.importers.onnx.declared import stated_type, type_untranslated
from opgraph.importers.onnx.initializers import Initializers
from opgraph.importers.onnx.reader import DataError
from opgraph.importers.onnx.source import Function, SourceGraph, SourceNode, count_inlined
from opgraph.importers.onnx.tensors import TensorDecoder
from opgraph.importers.onnx.translation import OnnxNode, Scope, translations
from opgraph.importers.untranslated import Untranslatable, add_untranslated, why_failed
from opgraph.importers.users import users_translation
from opgraph.options import Limits
from opgraph.shape_inference.tensor_type import MOST_TRACKED_VALUES


class Importer:
    def __init__(
        self,
        root: Graph,
        top: Scope,
        functions: Mapping[tuple[str, str, str], Function],
        path: Path | None,
        limits: Limits,
    ) -> None:
        self._root, self._functions = root, functions
        self.budget = Budget(limits)
        self.budget.expect_nodes(count_inlined(top.graph, functions))
        self.constants = Constants(root, limits)
        self.tensors = TensorDecoder(path, self.constants)
        self.initializers = Initializers(top, self.tensors)
        self.sequences: dict[Value, Sequence[Value]] = {}  # the elements of each list whose length is known

    def call(self, function: Function, node: OnnxNode, inputs: Sequence[Value | None]) -> list[Value]:
        """Add a function's nodes in place of a call."""
        body = function.body
        if len(inputs) > len(body.inputs):
            raise Untranslatable(f"it gives {len(inputs)} inputs to a function of {len(body.inputs)}")
        node.ignore(*function.attr_names)
        scope = Scope(body, {**node.scope.opsets, **function.opsets}, f"{node.name}/")
        scope.caller_attrs = {name: (attr, scope) for name, attr in function.defaults.items()} | node.attrs
        # A body need not compute an output that the call leaves out.
        wanted = [name if node.gives(place) else "" for place, name in enumerate(body.outputs)]
        results = iter(self.run(scope, [*inputs, *[None] * (len(body.inputs) - len(inputs))], [*filter(None, wanted)]))
        return [next(results) if name else node.graph.constant(False) for name in wanted[: len(node.source.outputs)]]

    def run(self, scope: Scope, arguments: Sequence[Value | None], outputs: Sequence[str]) -> list[Value]:
        """Translate a subgraph or a function's body."""
        source: SourceGraph = scope.graph
        with self.budget.nested():
            scope.values.update(zip(source.inputs, arguments, strict=True))
            for name, initializer in source.initializers.items():
                scope.values[name] = self.initializers.add(self._root.innermost(), name, initializer)
            for node in source.nodes:
                scope.values.update(self.translate(node, scope))
        results = [value for name in outputs if (value := scope.values.get(name)) is not None]
        if len(results) < len(outputs):
            raise Untranslatable("its body does not give all of its outputs")
        return results

    def translate(self, source: SourceNode, scope: Scope) -> dict[str, Value]:
        """Return a node's results by name. What fails becomes `untranslated`."""
        graph, name = self._root.innermost(), scope.prefix + source.name
        self.budget.count_nodes(1, name)
        with graph.labelled(name):
            try:
                values, problem = self._results(OnnxNode(source, name, graph, scope, self)), ""
            except (LimitError, DataError):
                raise
            except Exception as error:
                values, problem = [], why_failed(error)
            if missing := source.outputs[len(values) :]:
                reason = problem or f"only its first {len(values)} outputs are supported"
                inputs = [value for each in source.inputs if (value := scope.values.get(each)) is not None]
                types = [stated_type(scope.graph.declared.get(each)) for each in missing]
                values += add_untranslated(graph, source.op, reason, inputs, types)
        return {name: value for name, value in zip(source.outputs, values, strict=False) if name}

    def _results(self, node: OnnxNode) -> list[Value]:
        source = node.source
        inputs = [node.scope.values[name] if name else None for name in source.inputs]
        if node.schema and not source.domain:
            schemas.refuse_other_version(source, node.opset)
            type_untranslated(node.schema, inputs)
        own = translations().get(source.op)
        users = users_translation(source.op) or users_translation(source.op_type)
        function = self._functions.get((source.domain, source.op_type, source.overload))
        if users and ((own and node.schema) or function):
            warn_user(
                f"stands_for is ignored, as {'the file' if function else 'opgraph'} defines {source.op_type} itself"
            )
        returned: Value | Sequence[Value]
        if own and node.schema:  # even if it comes with a function of its name, for runtimes that lack it
            returned = own(node, *inputs)
        elif function:
            returned = self.call(function, node, inputs)
        elif translation := users or own:
            returned = translation(node, *inputs)
        elif node.schema and schemas.is_composite(node.schema):
            returned = node.expanded(*inputs)
        else:
            raise Untranslatable("it has no translation" if node.schema else "unknown op")
        node.refuse_unread()
        return [_settled(node, value) for value in ([returned] if isinstance(returned, Value) else returned)]


def _settled(node: OnnxNode, value: Value) -> Value:
    """Return a constant for a few integers or truths that are known, so that they can decide shapes and branches."""
    type_ = value.type
    if value.node.op.name == "constant" or not type_.is_concrete or math.prod(type_.dims) > MOST_TRACKED_VALUES:
        return value
    if value.dtype is None or value.dtype.kind not in "iub" or not all(isinstance(v, int) for v in type_.values or ()):
        return value
    known: Array | None = node.known(value)
    return value if known is None else node.graph.constant(np.asarray(known, value.dtype))
