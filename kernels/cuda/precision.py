"""Chooses the type of each product, and keeps the tensors between half-width products half-width too."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from opgraph.dtypes import BY_NAME, FLOAT32, FLOAT64, DType
from opgraph.kernels.cuda.formulas import FORMULAS
from opgraph.kernels.fusion import readers_by_root
from opgraph.kernels.tasks import Task, Tensor, cast_task
from opgraph.kernels.transposes import stored_input
from opgraph.options import Options


def _keeps_range(task: Task) -> bool:
    return task.has("keeps_range") or task.has("product")


def _takes_any_float(task: Task) -> bool:
    """Whether its kernel takes each tensor's type from the tensor, and never leaves a task to the host."""
    return _keeps_range(task) or task.op in FORMULAS or task.op in ("reduce_sum", "reduce_mean", "broadcast_to")


def product_type(task: Task, options: Options) -> DType:
    """Return the type in which a product reads all of its factors."""
    dtypes = {tensor.dtype for tensor in _factors(task)}
    common = dtypes.pop() if len(dtypes) == 1 else FLOAT64 if FLOAT64 in dtypes else FLOAT32
    return BY_NAME[options.precision] if common == FLOAT32 else common


def narrow_activations(tasks: Sequence[Task], options: Options) -> None:
    """Give the session's precision to float32 tensors that a product rounds anyway, and to those that follow them."""
    readers = readers_by_root(tasks)
    views: dict[Tensor, set[Tensor]] = defaultdict(set)  # So far each is a reshape of its whole root.
    for task in tasks:
        for tensor in task.operands:
            views[tensor.root].add(tensor)
    narrowed: set[Tensor] = set()
    for task in tasks:
        if not _takes_any_float(task):
            continue
        follows = _is_narrow_product(task, options) or not narrowed.isdisjoint(task.operands)
        keeps_range = all(map(_keeps_range, task.members))
        for result in task.results:
            forms = {result, *views[result]}
            if result.dtype != FLOAT32 or any(len(form.shape) < 2 for form in forms) or result.external or result.base:
                continue
            if not all(map(_takes_any_float, readers[result])):
                continue
            rounders = [_rounds(reader, result, options) for reader in readers[result]]
            if all(rounders) or (follows and (keeps_range or any(rounders))):
                for form in forms:
                    form.dtype = BY_NAME[options.precision]
                narrowed |= forms


def share_conversions(tasks: Sequence[Task], options: Options) -> list[Task]:
    """Convert a factor once for all the products that read it, as a training step's weights are."""
    converted: dict[Tensor, Tensor] = {}
    shared = []
    for task in tasks:
        inputs = list(task.inputs)
        for position, tensor in enumerate(_factors(task) if _is_narrow_product(task, options) else ()):
            root = tensor.root
            if tensor.dtype != FLOAT32 or tensor is not inputs[position] or root.constant is not None or not root.size:
                continue
            if root not in converted:
                narrow = converted[root] = Tensor(BY_NAME[options.precision], root.shape)
                shared.append(cast_task(task.name, root, narrow))
            inputs[position] = Tensor(converted[root].dtype, tensor.shape, base=converted[root])
        shared.append(replace(task, inputs=tuple(inputs)))
    return shared


def _factors(product: Task) -> list[Tensor]:
    return [stored_input(product, position)[0] for position in range(3 if product.op == "attention" else 2)]


def _is_narrow_product(task: Task, options: Options) -> bool:
    return task.has("product") and product_type(task, options) == BY_NAME[options.precision]


def _rounds(reader: Task, root: Tensor, options: Options) -> bool:
    return _is_narrow_product(reader, options) and any(factor.root is root for factor in _factors(reader))
