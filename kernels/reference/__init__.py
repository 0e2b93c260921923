"""Plain NumPy kernels, the standard that the others are held to.

A kernel takes its op's inputs in order and its attributes by name. It never calls the shape
rules, so that tests compare two separate statements of each op.
"""

from opgraph.kernels.reference.device import ReferenceDevice as open_device  # noqa: N813

__all__ = ["open_device"]
