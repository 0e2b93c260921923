"""Prepares loops that run among the steps of a segment, with no Python between their turns."""
