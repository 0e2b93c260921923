"""The `shape_fn` of each irregular op, and the `values` functions, by family."""
