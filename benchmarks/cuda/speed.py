"""Time networks on a GPU beside PyTorch eager, from the same weights and at the same precision.

Both sides choose engines by timing them, and keep their inputs and results on the GPU. PyTorch has its fused
attention and optimisers, and the faster of its memory formats. The exit status is 1 if any results disagree.
"""

import argparse
import copy
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import cupy
import networks
import peers
import torch

TASKS = {  # the network, the batch, and whether it trains
    "resnet-1": ("ResNet", 1, False),
    "resnet-64": ("ResNet", 64, False),
    "resnet-training-64": ("ResNet", 64, True),
    "bert-1x128": ("Bert", 1, False),
    "bert-32x128": ("Bert", 32, False),
    "bert-training-32x128": ("Bert", 32, True),
}
# How far the results or the first losses may lie from PyTorch's in float32, as a share of their norm.
TOLERANCES = {"float32": 1e-3, "tf32": 2e-2, "float16": 2e-2, "bfloat16": 1e-1}
CHECKED_STEPS = 3
ROUNDS, ROUND_SECONDS = 5, 0.1

Call = Callable[[], Any]


@cache
def make_model(network: str) -> Any:
    torch.manual_seed(0)
    with torch.device("cuda"):
        return getattr(peers, network)()


def make_feeds(task: str) -> dict[str, Any]:
    network, batch, training = TASKS[task]
    model = make_model(network)
    with torch.device("cuda"):
        return model.feeds(batch) | ({"labels": torch.randint(networks.CLASSES, (batch,))} if training else {})


def pytorch_call(model: Any, feeds: dict[str, Any], precision: str, memory_format: Any) -> Call:
    """Half-width inference converts the whole model, and half-width training uses autocast."""
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    dtype = torch.float32 if precision == "tf32" else getattr(torch, precision)
    model = copy.deepcopy(model).to(memory_format=memory_format)
    inputs = [x.contiguous(memory_format=memory_format) for name, x in feeds.items() if name != "labels"]
    if "labels" not in feeds:
        model, inputs = model.to(dtype).eval(), [x.to(dtype) if x.is_floating_point() else x for x in inputs]
        return torch.inference_mode()(lambda: model(*inputs))
    optimizer = model.optimizer()

    def step() -> Any:
        optimizer.zero_grad()
        with torch.autocast("cuda", dtype, enabled=dtype != torch.float32):
            loss = torch.nn.functional.cross_entropy(model(*inputs), feeds["labels"])
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def opgraph_session(task: str, precision: str, autotune: bool) -> Any:
    network, batch, training = TASKS[task]
    weights = make_model(network).state_dict()
    built = getattr(networks, network)(lambda name, _: weights[name].cpu().numpy(), batch, training=training)
    options = {"tf32": True} if precision == "tf32" else {"precision": precision}
    return built.session(device="cuda", autotune=autotune, **options)


def first_results(call: Call) -> Any:
    return torch.stack([torch.from_dlpack(call()).float() for _ in range(CHECKED_STEPS)])


def seconds_each(call: Call, count: int) -> float:
    torch.cuda.synchronize()
    started = time.perf_counter()
    for _ in range(count):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - started) / count


def median_seconds(calls: list[Call]) -> list[float]:
    """Time the calls in turns, so that a change in the GPU's clock falls on all of them."""
    counts = [max(3, round(ROUND_SECONDS / seconds_each(call, 2))) for call in calls]
    rounds = [list(map(seconds_each, calls, counts)) for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def compare(task: str, precision: str, autotune: bool) -> bool:
    """Print a row of the table, and return whether the results agree."""
    model, feeds = make_model(TASKS[task][0]), make_feeds(task)
    with torch.backends.cudnn.flags(enabled=True, benchmark=False, allow_tf32=False):
        exact = first_results(pytorch_call(model, feeds, "float32", torch.contiguous_format))
    session = opgraph_session(task, precision, autotune)
    calls = [lambda: session.run(feeds)[0]]
    calls += [pytorch_call(model, feeds, precision, form) for form in model.memory_formats]
    errors = [float((first_results(call) - exact).norm() / exact.norm()) for call in calls]
    ours, *theirs = median_seconds(calls)
    times = f"{ours * 1000:.2f} | {min(theirs) * 1000:.2f} | {ours / min(theirs):.2f}"
    print(f"| {task} | {precision} | {times} | {errors[0]:.0e} | {errors[-1]:.0e} |", flush=True)
    return errors[0] <= TOLERANCES[precision]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--precisions", nargs="+", choices=TOLERANCES, default=["float32", "bfloat16"])
    parser.add_argument("--autotune", action=argparse.BooleanOptionalAction, default=True, help="on both sides")
    args = parser.parse_args()
    torch.backends.cudnn.benchmark = args.autotune
    versions = f"cuDNN {torch.backends.cudnn.version()}, CuPy {cupy.__version__}, PyTorch {torch.__version__}"
    print(f"{torch.cuda.get_device_name()}, {versions}, autotune={args.autotune}\n")
    print("| Task | Precision | opgraph, ms | PyTorch, ms | Ratio | opgraph's error | PyTorch's error |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    agreed = [compare(task, precision, args.autotune) for task in args.tasks for precision in args.precisions]
    if not all(agreed):
        sys.exit("opgraph's results and PyTorch's disagree")


if __name__ == "__main__":
    main()
