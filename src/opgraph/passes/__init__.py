"""Rewrites that keep a graph's results and make it cheaper to run. None knows a device's kernels."""
