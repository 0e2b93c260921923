#!/usr/bin/env python3
"""Time a ResNet-18 training step, and measure its peak memory, beside PyTorch eager in one run.

Both engines start from the same weights and take steps of SGD with momentum on one batch. Each lives in its own
process and they take turns, so a drift in the machine's speed hits both alike. The time is the median step of an
engine's best round. A ratio below 1 means that opgraph is ahead. The peer needs `pip install torch`.
"""

import argparse
import importlib
import json
import os
import resource
import statistics
import subprocess
import sys
import time

import numpy as np

CLASSES, LEARNING_RATE, MOMENTUM = 1000, 0.01, 0.9


def resnet18(engine, x):
    """Describe the network once, in the words of either engine."""
    x = engine.max_pool(engine.relu(engine.conv_norm("stem", x, 64, size=7, stride=2)))
    for stage, channels in enumerate((64, 128, 256, 512)):
        for block in range(2):
            name, stride = f"stage{stage}/block{block}", 2 if stage and not block else 1
            y = engine.relu(engine.conv_norm(f"{name}/a", x, channels, size=3, stride=stride))
            y = engine.conv_norm(f"{name}/b", y, channels, size=3, stride=1)
            shortcut = engine.conv_norm(f"{name}/shortcut", x, channels, size=1, stride=2) if stride == 2 else x
            x = engine.relu(y + shortcut)
    return engine.classify(x)


class Weights:
    """The same arrays for each engine, as long as it asks for them in the same order."""

    def __init__(self):
        self.rng = np.random.default_rng(0)

    def draw(self, *shape):
        return self.rng.standard_normal(shape, np.float32) * np.float32(np.sqrt(2 / np.prod(shape[1:])))


class Opgraph:
    def __init__(self, og, images, labels, args):
        training = importlib.import_module("opgraph.training")
        self.ops, self.graph, self.weights, self.updates = og.ops, og.Graph(), Weights(), {}
        self.relu = og.ops.relu
        logits = resnet18(self, self.graph.input("images", ("N", *images.shape[1:])))
        loss = training.softmax_cross_entropy(logits, self.graph.input("labels", ("N",), "int64"))
        self.updates |= training.sgd(loss, learning_rate=LEARNING_RATE, momentum=MOMENTUM)
        self.session = og.Session(self.graph, outputs=[loss], updates=self.updates, threads=args.threads)
        self.feeds = {"images": images, "labels": labels}

    def conv_norm(self, name, x, channels, size, stride):
        parameter, ones = self.graph.parameter, np.ones(channels, np.float32)
        w = parameter(f"{name}/w", self.weights.draw(channels, x.shape[1], size, size))
        gamma, beta = parameter(f"{name}/gamma", ones), parameter(f"{name}/beta", 0 * ones)
        mean, var = (
            parameter(f"{name}/mean", 0 * ones, trainable=False),
            parameter(f"{name}/var", ones, trainable=False),
        )
        x = self.ops.conv(x, w, stride=stride, pad=size // 2, name=name)
        y, self.updates[mean], self.updates[var] = self.ops.batch_norm(x, gamma, beta, mean, var, epsilon=1e-5)
        return y

    def max_pool(self, x):
        return self.ops.max_pool(x, 3, stride=2, pad=1, cover_all=False)

    def classify(self, x):
        w = self.graph.parameter("logits/w", self.weights.draw(CLASSES, x.shape[1]))
        bias = self.graph.parameter("logits/bias", np.zeros(CLASSES, np.float32))
        return self.ops.matmul(self.ops.reduce_mean(x, (2, 3)), w, transpose_b=True) + bias

    def step(self):
        return float(self.session.run(self.feeds)[0])


class Torch:
    def __init__(self, torch, images, labels, args):
        torch.set_num_threads(args.threads)
        self.torch, self.nn, self.weights, self.layers = torch, torch.nn, Weights(), torch.nn.ModuleDict()
        self.layout = torch.channels_last if args.worker == "torch-channels-last" else torch.contiguous_format
        self.images, self.labels = torch.from_numpy(images).to(memory_format=self.layout), torch.from_numpy(labels)
        self.optimizer = None

    def conv_norm(self, name, x, channels, size, stride):
        if name not in self.layers:
            conv = self.nn.Conv2d(x.shape[1], channels, size, stride, size // 2, bias=False)
            conv.weight.data = self.torch.from_numpy(self.weights.draw(*conv.weight.shape))
            self.layers[name] = self.nn.Sequential(conv, self.nn.BatchNorm2d(channels)).to(memory_format=self.layout)
        return self.layers[name](x)

    def relu(self, x):
        return x.relu_()

    def max_pool(self, x):
        return self.nn.functional.max_pool2d(x, 3, 2, 1)

    def classify(self, x):
        if "logits" not in self.layers:
            layer = self.layers["logits"] = self.nn.Linear(x.shape[1], CLASSES)
            layer.weight.data = self.torch.from_numpy(self.weights.draw(*layer.weight.shape))
            layer.bias.data.zero_()
        return self.layers["logits"](x.mean((2, 3)))

    def step(self):
        self.layers.zero_grad()
        loss = self.nn.functional.cross_entropy(resnet18(self, self.images), self.labels)
        loss.backward()
        self.optimizer = self.optimizer or self.torch.optim.SGD(self.layers.parameters(), LEARNING_RATE, MOMENTUM)
        self.optimizer.step()
        return loss.item()


ENGINES = {"opgraph": ("opgraph", Opgraph), "torch": ("torch", Torch), "torch-channels-last": ("torch", Torch)}


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def start(name, args):
    """Return the engine, and the memory that importing its library took."""
    rng = np.random.default_rng(1)
    images = rng.standard_normal((args.batch, 3, args.size, args.size), np.float32)
    module, engine = ENGINES[name]
    library = importlib.import_module(module)
    imported = peak_megabytes()
    return engine(library, images, rng.integers(CLASSES, size=args.batch), args), imported


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def work(args):
    """Report the first losses, and then time a round for each line on standard input."""
    engine, imported = start(args.worker, args)
    print(json.dumps({"losses": [engine.step() for _ in range(2)], "imported": imported}), flush=True)
    for _ in sys.stdin:
        median = statistics.median(seconds(engine.step) for _ in range(args.steps))
        print(json.dumps({"seconds": median, "peak": peak_megabytes()}), flush=True)


def answer(name, process):
    line = process.stdout.readline()
    if not line:
        sys.exit(f"{name} stopped; its error is above")
    return json.loads(line)


def compare(args):
    processes, reports = {}, {}
    for name in ENGINES:
        command = [sys.executable, __file__, *sys.argv[1:], "--worker", name]
        processes[name] = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        reports[name] = answer(name, processes[name]) | {"seconds": float("inf")}
        if not np.allclose(reports[name]["losses"], reports["opgraph"]["losses"], rtol=1e-2):
            sys.exit(f"the engines train differently: {reports}")
    for _ in range(args.rounds):
        for name, process in processes.items():
            print(file=process.stdin, flush=True)
            latest = answer(name, process)
            reports[name] |= latest | {"seconds": min(latest["seconds"], reports[name]["seconds"])}
    for process in processes.values():
        process.communicate()

    rows = {name: [1000 * r["seconds"], r["peak"], r["peak"] - r["imported"]] for name, r in reports.items()}
    print(f"ResNet-18, batch {args.batch}, {args.size} x {args.size}, {args.threads} threads")
    print(f"{'':32}{'ms a step':>12}{'peak MB':>12}{'past import':>14}")
    for name, row in rows.items():
        print(f"{name:32}{row[0]:12.1f}{row[1]:12.0f}{row[2]:14.0f}")
    for name in list(rows)[1:]:
        ratios = np.divide(rows["opgraph"], rows[name])
        print(f"{'opgraph / ' + name:32}{ratios[0]:12.2f}{ratios[1]:12.2f}{ratios[2]:14.2f}")


def profile(args):
    engine, _ = start("opgraph", args)
    engine.step()
    for timings in zip(*(engine.session.profile(engine.feeds) for _ in range(args.rounds)), strict=True):
        step, fastest = timings[0], min(timing.seconds for timing in timings)
        op, shape = (step.task.op, list(step.task.outputs[0].shape)) if step.task else ("", "")
        print(f"{1000 * fastest:8.3f} ms  {op:22}{shape!s:22}{step.kernel:44}{step.name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--batch", type=int, default=16)
    parser.add_argument("--size", type=int, default=112)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=3, help="in each round")
    parser.add_argument("--profile", action="store_true", help="print the time of each of opgraph's kernels instead")
    parser.add_argument("--worker", choices=ENGINES, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.profile:
        profile(args)
    elif args.worker:
        work(args)
    else:
        compare(args)


if __name__ == "__main__":
    main()
