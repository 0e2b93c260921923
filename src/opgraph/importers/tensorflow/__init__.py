"""Imports TensorFlow's frozen graphs, SavedModels and checkpoints, without TensorFlow.

opening, reader, saved_model: the files become a `Model`, or are refused with what they are instead.
source, library: its nodes and functions are linked.
startup, binding: its variables and tables get their contents, and it is cut down to a signature.
contexts, blocks: TensorFlow 1's control flow is rebuilt as nested conds and loops.
importer, families, variables, tables: each node is translated.
top_level, control_edges, endpoints: the graph gets its names, its checks and its outputs.
"""

from opgraph.graph.collector import kept_for_good

with kept_for_good():
    from opgraph.importers.tensorflow.opening import list_signatures, open_model
    from opgraph.importers.tensorflow.top_level import import_model

__all__ = ["import_model", "list_signatures", "open_model"]
