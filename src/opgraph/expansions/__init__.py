"""Composite ops in terms of others. Each function takes its op's inputs as Values, and its attributes by name.

A plan calls it with every size known. `gradients` calls it on the graph as it is, where sizes may be symbolic.
"""
