"""Reverse-mode differentiation that adds nodes to the graph, and the rule of each op.

A rule is called as `rule(node, *upstreams)`, with the gradient of each of the node's outputs. It returns a sequence
with one entry for each input: a Value, a function of no arguments that makes it (called only if that gradient is
needed), or None for zero. An op with one input may return the entry alone.

- `node.inputs`, `node.outputs` and `node.attrs` describe the call. Of several upstreams, those that are zero are None.
- Each gradient is cast to its input's dtype, and that of an `elementwise` op is summed over the axes that broadcast.
- Shapes may be symbolic or unknown, and a size attribute may be a Value. So hand attributes on as they are, and
  take sizes from `ops.shape_of`, which costs nothing in a run.
"""
