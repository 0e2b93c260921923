"""Reads SavedModels, and TensorFlow 1's checkpoints, as a `Model` for the importer.

locating: which files a path means.
signatures: the choice of a graph by its tags, and of its inputs and outputs.
sorted_table, checkpoint, slices: the values of its variables.
variable_notes: what their author called them.
assets: the other files that it may read.
reader: puts these together.
"""
