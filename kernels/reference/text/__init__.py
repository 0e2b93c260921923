"""Ops on strings, which are arrays of `bytes` objects."""
