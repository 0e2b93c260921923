"""Ops on strings, lookup tables and serialised records."""
