"""Draws a graph, or its plan, with Graphviz."""
