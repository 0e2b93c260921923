"""The rewrites by which Grappler, the optimiser of TensorFlow's default session, changes a result.

Whether one applies depends on what a session feeds and fetches. So the importer translates each node as it is written,
and notes its `source_op`. A session then rewrites the nodes that it needs, and leaves the graph alone.
"""
