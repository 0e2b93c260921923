#!/usr/bin/env python3
"""Record what PyTorch gives for batch norm and for ten training steps, as tests/training/pytorch.npz."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

rng, recorded = np.random.default_rng(0), {}


def draw(name, *shape, low=-1.0, high=1.0):
    recorded[name] = rng.uniform(low, high, shape).astype("float32")
    return torch.tensor(recorded[name])


def batch_norm():
    x, scale, bias = (t.requires_grad_() for t in (draw("x", 4, 3, 5, 2), draw("scale", 3), draw("bias", 3)))
    mean, var, dy = draw("mean", 3), draw("var", 3, low=0.5, high=2), draw("dy", 4, 3, 5, 2)
    results = {"fixed_y": functional.batch_norm(x, mean, var, scale, bias, eps=1e-3)}
    y, saved_mean, inv_std = torch.native_batch_norm(x, scale, bias, mean, var, True, 0.25, 1e-3)
    results |= {"y": y, "new_mean": mean, "new_var": var, "saved_mean": saved_mean, "inv_std": inv_std}
    results |= {"unbiased": x.var((0, 2, 3))}
    results |= zip(("dx", "dscale", "dbias"), torch.autograd.grad(y, (x, scale, bias), dy), strict=True)
    recorded.update({name: tensor.detach().numpy() for name, tensor in results.items()})


def residual_network():
    images = draw("images", 10, 8, 2, 8, 8)
    recorded["labels"] = rng.integers(5, size=(10, 8))
    start = [draw(f"w{layer}", 6, 6 if layer else 2, 3, 3) for layer in range(3)] + [draw("dense", 6, 5)]
    for name, optimiser, settings in (
        ("sgd", torch.optim.SGD, {"lr": 0.1, "momentum": 0.9}),
        ("adam", torch.optim.Adam, {"lr": 0.02}),
    ):
        *filters, dense = (tensor.clone().requires_grad_() for tensor in start)
        norms = torch.nn.ModuleList(torch.nn.BatchNorm2d(6) for _ in filters)
        stepper = optimiser([*filters, dense, *norms.parameters()], weight_decay=0.01, **settings)
        losses = []
        for batch, labels in zip(images, torch.tensor(recorded["labels"]), strict=True):
            x = functional.max_pool2d(norms[0](functional.conv2d(batch, filters[0], padding=1)).relu(), 2)
            y = norms[1](functional.conv2d(x, filters[1], padding=1)).relu()
            y = (norms[2](functional.conv2d(y, filters[2], padding=1)) + x).relu()
            loss = functional.cross_entropy(y.mean((2, 3)) @ dense, labels)
            stepper.zero_grad()
            loss.backward()
            stepper.step()
            losses.append(loss.item())
        recorded[f"{name}_losses"], recorded[f"{name}_var"] = np.array(losses), norms[2].running_var.numpy()


if __name__ == "__main__":
    batch_norm()
    residual_network()
    np.savez(Path(__file__).parent.parent / "tests" / "training" / "pytorch.npz", **recorded)
