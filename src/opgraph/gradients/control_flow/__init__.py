"""Gradients of branches and loops. Each is a branch or a loop again, and reads what the forward one saves for it."""
