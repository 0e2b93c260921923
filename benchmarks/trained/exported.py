"""Networks that PyTorch defines and opgraph loads from ONNX. Both train them with AdamW."""

import importlib
import itertools
from pathlib import Path

import numpy as np

CLASSES, LEARNING_RATE = 4, 2e-5
VOCABULARY, FEATURES = 30522, 128


def token_batches(rng, size):
    """Yield groups of eight batches. The lengths change from group to group, and their sum does not."""
    for shift in itertools.cycle(range(-7, 8)):
        lengths = [23 + 14 * place + shift * (-1) ** place for place in range(8)]
        yield [(rng.integers(VOCABULARY, size=(size, n)), rng.integers(CLASSES, size=size)) for n in lengths]


def feature_batches(rng, size):
    return itertools.repeat(
        [(rng.standard_normal((size, 100, FEATURES), np.float32), rng.integers(CLASSES, size=size))]
    )


def groups_of(args):
    return {"minilm": token_batches, "lstm": feature_batches}[args.network[0]](np.random.default_rng(1), args.batch)


def module_of(args):
    return importlib.import_module("trained.modules").build(args.network[0])


def path_of(args):
    return Path(args.folder, f"{args.network[0]}.onnx")


def export(args):
    torch = importlib.import_module("torch")
    x = torch.from_numpy(next(groups_of(args))[0][0])
    names = {"input_names": ["x"], "output_names": ["logits"], "dynamic_axes": {"x": {0: "N", 1: "T"}}}
    # Folding would merge equal weights, and the two engines would no longer train the same ones.
    keep_weights = {"training": torch.onnx.TrainingMode.TRAINING, "do_constant_folding": False}
    torch.onnx.export(module_of(args), (x,), path_of(args), opset_version=17, dynamo=False, **names, **keep_weights)


class Engine:
    """A `step` takes one group of batches."""

    def step(self):
        group = next(self.groups)
        self.batches = len(group)
        return float(np.mean([self.train(x, labels) for x, labels in group]))


class Opgraph(Engine):
    def __init__(self, og, args):
        graph, self.groups = og.load(path_of(args)), groups_of(args)
        loss = og.training.softmax_cross_entropy(graph["logits"], graph.input("labels", ("N",), "int64"))
        updates = og.training.adamw(loss, learning_rate=LEARNING_RATE, weight_decay=0.01)
        self.session = og.Session(graph, outputs=[loss], updates=updates, threads=args.threads)

    def train(self, x, labels):
        self.feeds = {"x": x, "labels": labels}
        return self.session.run(self.feeds)[0]


class Torch(Engine):
    def __init__(self, torch, args):
        torch.set_num_threads(args.threads)
        self.torch, self.module, self.groups = torch, module_of(args), groups_of(args)
        self.optimizer = torch.optim.AdamW(self.module.parameters(), LEARNING_RATE, weight_decay=0.01, fused=True)

    def train(self, x, labels):
        self.optimizer.zero_grad()
        x, labels = map(self.torch.from_numpy, (x, labels))
        loss = self.torch.nn.functional.cross_entropy(self.module(x), labels)
        loss.backward()
        self.optimizer.step()
        return loss.item()
