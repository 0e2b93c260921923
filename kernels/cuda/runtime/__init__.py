"""Runs prepared steps: memory, streams and CUDA graphs."""
