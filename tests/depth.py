"""How hard the property tests search. `make test-deep` sets OPGRAPH_EXAMPLES, and OPGRAPH_SEED draws other cases."""

import math
import os

import hypothesis

from opgraph.testing.check import EXAMPLES as USUAL

EXAMPLES = int(os.environ.get("OPGRAPH_EXAMPLES", USUAL))
SEED = int(os.environ.get("OPGRAPH_SEED", "0"))


def seeded(times):
    """Make a Hypothesis test repeatable, with so many times the number of examples."""
    settings = hypothesis.settings(
        max_examples=math.ceil(EXAMPLES * times),
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
    )
    return lambda test: hypothesis.seed(SEED)(settings(test))
