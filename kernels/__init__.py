"""Each device's kernels, and the terms in which the planner talks to them."""
