"""Readers of other frameworks' graph files. The modules here are what they share."""
