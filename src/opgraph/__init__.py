"""A graph-based operator registry."""
