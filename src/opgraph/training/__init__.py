"""Losses and optimisers as graph nodes, so that a step is one run, and the way from a frozen graph and back."""

from opgraph.training.checkpoints import load_checkpoint, save_checkpoint
from opgraph.training.freezing import freeze, unfreeze
from opgraph.training.gradients import accumulate, clip_by_global_norm, clip_by_value, parameter_gradients
from opgraph.training.losses import softmax_cross_entropy
from opgraph.training.optimizers import adam, adamw, sgd

__all__ = [
    "accumulate",
    "adam",
    "adamw",
    "clip_by_global_norm",
    "clip_by_value",
    "freeze",
    "load_checkpoint",
    "parameter_gradients",
    "save_checkpoint",
    "sgd",
    "softmax_cross_entropy",
    "unfreeze",
]
