"""Makes calls to an op from its declaration."""
