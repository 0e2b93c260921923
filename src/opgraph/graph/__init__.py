"""Graphs of ops, and the ways to build them."""
