"""Saves graphs, loads them, and pickles them. docs/file-format.md defines the file.

encoding, decoding: a graph becomes a JSON document and named arrays, and is built again from them.
writer, reader, container: those go into one safetensors file, with checksums.
narrowing: `shapes=` and `constants=` on a graph that is already built.
"""
