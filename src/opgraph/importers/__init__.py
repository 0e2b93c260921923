"""Readers of other frameworks' graph files."""
