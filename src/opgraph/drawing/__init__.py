"""Draws a graph, or its plan, with Graphviz.

boxes: what is drawn. graph_boxes and plan_boxes make them, folding merges them, and dot writes them out.
"""
