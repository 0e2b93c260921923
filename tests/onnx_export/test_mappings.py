"""Each mapping, on operands as they arrive in a real graph. `opgraph check` covers the plain calls."""

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, reject, seed, settings

import opgraph as og
from depth import EXAMPLES, SEED
from opgraph.dtypes import COMPLEX
from opgraph.exporters.onnx.mapping import MAPPINGS
from opgraph.registry.attributes import SIZE_TYPES
from opgraph.registry.table import OPS
from opgraph.testing.calls.generation import valid_calls
from opgraph.testing.properties import NothingToCheck
from opgraph.testing.properties.exporting import FedGraph, has_empty_tensor, is_finite, require_agreement
from opgraph.testing.properties.shapes import inferred

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def agrees_in_disguise(call):
    """Feed each input transposed, with free sizes or of unknown rank, and feed some of the size attributes."""
    if has_empty_tensor(call) or not all(array is None or is_finite(array) for array in call.values):
        raise NothingToCheck
    graph, random = FedGraph(), call.random()

    def disguised(array):
        if random.random() < 0.1 or array.dtype in COMPLEX:
            return graph.fed(array, None)
        order = random.sample(range(array.ndim), array.ndim)
        moved = array.transpose(order)
        shape = [None if random.random() < 0.3 else size for size in moved.shape]
        return og.ops.transpose(graph.fed(moved, shape), np.argsort(order).tolist())

    inputs, attrs = [None if array is None else disguised(array) for array in call.values], dict(call.attrs)
    for name, value in attrs.items():
        can_be_fed = call.op.attr[name].type in SIZE_TYPES and value not in (None, "same") and name != "groups"
        if can_be_fed and random.random() < 0.2:
            sizes = np.array(inferred(call).attrs[name], "int64")
            attrs[name] = graph.fed(sizes, sizes.shape)
    try:
        outputs = graph.add(call.op, inputs, attrs)
    except og.RuleError:  # the number of its results would be open
        raise NothingToCheck from None
    require_agreement(call, graph, outputs, f"from {[str(x.type) for x in graph.inputs]}")


# Where a call's disguise leaves nothing that ONNX can say, the plain calls of `opgraph check` suffice.
NEED_CONSTANTS = {"scale_and_translate", "scale_and_translate_grad", "regex_match", "lookup"}


@pytest.mark.parametrize("op", [op for op in MAPPINGS if not OPS[op].structural and op not in NEED_CONSTANTS])
def test_transposed_operands_free_sizes_and_fed_attributes(op):
    @seed(SEED)
    @settings(
        max_examples=max(EXAMPLES // (10 if OPS[op].elementwise else 6), 2),
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(valid_calls(OPS[op]))
    def agrees(call):
        try:
            agrees_in_disguise(call)
        except NothingToCheck:
            reject()

    agrees()
