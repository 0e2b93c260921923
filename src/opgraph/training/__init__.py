"""Losses and optimisers as graph nodes, so that a step is one run, and the way from a frozen graph and back."""

from opgraph.training.freezing import freeze, unfreeze
from opgraph.training.losses import softmax_cross_entropy
from opgraph.training.optimizers import adam, sgd

__all__ = ["adam", "freeze", "sgd", "softmax_cross_entropy", "unfreeze"]
