"""Time ResNet-50 on a GPU beside PyTorch eager with cuDNN, from the same weights and at the same precision.

Both sides choose engines by timing them, and keep their inputs and results on the GPU. PyTorch's time is that of
the faster of its two memory formats. The exit status is 1 if any results disagree.
"""

import argparse
import copy
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import cupy
import torch
import torchvision
from cuda_resnet import CLASSES, LEARNING_RATE, MOMENTUM, SIDE, ResNet

TASKS = {"batch-1": (1, False), "batch-64": (64, False), "training-64": (64, True)}
# How far the logits or the first losses may lie from PyTorch's in float32, as a share of their norm.
TOLERANCES = {"float32": 1e-3, "tf32": 2e-2, "float16": 2e-2, "bfloat16": 1e-1}
CHECKED_STEPS = 3
ROUNDS, ROUND_SECONDS = 5, 0.05

Call = Callable[[], Any]


def make_model() -> Any:
    """Return a network with random weights, scaled and with statistics like those of a trained one."""
    torch.manual_seed(0)
    model = torchvision.models.resnet50().cuda()
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            torch.nn.init.normal_(layer.weight, 0.2 if name.endswith("bn3") else 1.0, 0.05)
            torch.nn.init.normal_(layer.bias, 0.0, 0.1)
    torch.optim.swa_utils.update_bn([torch.randn(16, 3, SIDE, SIDE, device="cuda")], model)
    return model


def pytorch_call(model: Any, feeds: dict[str, Any], precision: str, memory_format: Any) -> Call:
    """Half-width inference converts the whole model, and half-width training uses autocast."""
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    dtype = torch.float32 if precision == "tf32" else getattr(torch, precision)
    model = copy.deepcopy(model).to(memory_format=memory_format)
    images = feeds["images"].contiguous(memory_format=memory_format)
    if "labels" not in feeds:
        model, images = model.to(dtype).eval(), images.to(dtype)
        return torch.inference_mode()(lambda: model(images))
    optimizer = torch.optim.SGD(model.parameters(), LEARNING_RATE, MOMENTUM)

    def step() -> Any:
        optimizer.zero_grad()
        with torch.autocast("cuda", dtype, enabled=dtype != torch.float32):
            loss = torch.nn.functional.cross_entropy(model(images), feeds["labels"])
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def opgraph_call(model: Any, feeds: dict[str, Any], precision: str, autotune: bool) -> Call:
    weights = model.state_dict()
    network = ResNet(lambda name, _: weights[name].cpu().numpy(), len(feeds["images"]), training="labels" in feeds)
    options = {"tf32": True} if precision == "tf32" else {"precision": precision}
    session = network.session(device="cuda", autotune=autotune, **options)
    return lambda: session.run(feeds)[0]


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


def compare(model: Any, task: str, precision: str, autotune: bool) -> bool:
    """Print a row of the table, and return whether the results agree."""
    batch, training = TASKS[task]
    feeds = {"images": torch.randn(batch, 3, SIDE, SIDE, device="cuda")}
    if training:
        feeds["labels"] = torch.randint(CLASSES, (batch,), device="cuda")
    exact = first_results(pytorch_call(model, feeds, "float32", torch.contiguous_format))
    calls = [opgraph_call(model, feeds, precision, autotune)]
    calls += [pytorch_call(model, feeds, precision, form) for form in (torch.contiguous_format, torch.channels_last)]
    errors = [float((first_results(call) - exact).norm() / exact.norm()) for call in calls]
    ours, *theirs = median_seconds(calls)
    times = f"{ours * 1000:.2f} | {min(theirs) * 1000:.2f} | {ours / min(theirs):.2f}"
    print(f"| {task} | {precision} | {times} | {errors[0]:.0e} | {errors[-1]:.0e} |", flush=True)
    return errors[0] <= TOLERANCES[precision]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--precisions", nargs="+", choices=TOLERANCES, default=["float32", "tf32", "bfloat16"])
    parser.add_argument("--autotune", action=argparse.BooleanOptionalAction, default=True, help="on both sides")
    args = parser.parse_args()
    torch.backends.cudnn.benchmark = args.autotune
    versions = f"cuDNN {torch.backends.cudnn.version()}, CuPy {cupy.__version__}, PyTorch {torch.__version__}"
    print(f"{torch.cuda.get_device_name()}, {versions}, autotune={args.autotune}\n")
    print("| Task | Precision | opgraph, ms | PyTorch, ms | Ratio | opgraph's error | PyTorch's error |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    model = make_model()
    agreed = [compare(model, task, precision, args.autotune) for task in args.tasks for precision in args.precisions]
    if not all(agreed):
        sys.exit("opgraph's results and PyTorch's disagree")


if __name__ == "__main__":
    main()
