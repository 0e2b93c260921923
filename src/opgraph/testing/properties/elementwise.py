"""An op that says `elementwise` is so. The optimiser moves such an op past others on that word alone."""

import numpy as np

from opgraph.testing.calls.call import Call
from opgraph.testing.comparison import difference
from opgraph.testing.properties import Fault, NothingToCheck
from opgraph.testing.running import definition_of, run_definition


def elements_are_independent(call: Call) -> None:
    """Fill the first input with one of its elements. The results at that element's place must stay."""
    (x, *others), random = call.values, call.random()
    expected = run_definition(call, call.full_attrs)
    if x is None or x.size < 2 or any(result.shape != x.shape for result in expected):
        raise NothingToCheck
    place = tuple(map(random.randrange, x.shape))
    one = tuple(slice(at, at + 1) for at in place)
    results = definition_of(call, call.full_attrs)([np.broadcast_to(x[one], x.shape).copy(), *others])
    for at, (got, wanted) in enumerate(zip(results, expected, strict=True)):
        if difference(got[one], wanted[one]):
            output, input_ = call.op.output_port(at, call.attrs).tag, call.op.inputs[0].tag
            raise Fault(f"it says `elementwise: true`, but {output} at {place} depends on other elements of {input_}")
