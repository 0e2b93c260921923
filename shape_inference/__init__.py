"""Symbolic sizes, tensor types, and the functions that shape rules are written with."""
