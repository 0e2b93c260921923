"""Draws noisy pictures of discs, frames and crosses."""

import numpy as np

NAMES = ("disc", "frame", "cross")
SIDE = 24


def drawn_shapes(count, seed):
    """Return float32 pictures, [count, SIDE, SIDE, 1], and the place of each one's shape in NAMES."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % len(NAMES)
    radius = random.uniform(4, 8, (count, 1, 1))
    down, across = np.abs(np.indices((SIDE, SIDE))[:, None] - random.uniform(9, SIDE - 9, (2, count, 1, 1)))
    near, far = np.minimum(down, across), np.maximum(down, across)
    shapes = [np.hypot(down, across) < radius, np.abs(far - radius) < 1, (near < 1.2) & (far < radius)]
    pictures = np.choose(labels[:, None, None], shapes) + random.normal(0, 0.15, (count, SIDE, SIDE))
    return pictures[..., None].astype(np.float32), labels
