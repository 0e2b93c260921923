"""Makes a picture smaller earlier, where that spares a convolution some of its pixels."""

from dataclasses import replace

from opgraph.kernels.cpu.simd.layers import Layer, try_describe
from opgraph.kernels.fusion import readers_by_root
from opgraph.kernels.tasks import Task, Tensor
from opgraph.kernels.weights import has_whole_filter

_FURTHEST_BACK = 8  # elementwise tasks between a strided convolution and the one that it spares


def pool_first(tasks: list[Task]) -> list[Task]:
    """Swap a pointwise convolution with the average pooling after it. Both are linear, but this rounds differently."""
    readers = readers_by_root(tasks)
    swapped: dict[Task, list[Task]] = {}
    for task in tasks:
        y = task.outputs[0] if task.op == "conv" else None
        if y is None or not _is_inner(y) or [(each.op, each.inputs) for each in readers[y]] != [("avg_pool", (y,))]:
            continue
        (pool,) = readers[y]
        layer, pooling = try_describe(task), try_describe(pool)
        if not (layer and layer.weights and layer.is_pointwise and pooling and not pooling.is_padded):
            continue
        if pooling.pixels < layer.pixels and not has_whole_filter(layer.weights.constant, 0):
            pooled = Tensor(y.dtype, (*pooling.y.shape[:-1], layer.channels))
            swapped[task] = []
            swapped[pool] = [
                replace(pool, inputs=(layer.x,), outputs=(pooled,)),
                replace(task, inputs=(pooled, *task.inputs[1:]), outputs=pool.outputs),
            ]
    return [new for task in tasks for new in swapped.get(task, [task])]


def skip_unread_pixels(tasks: list[Task]) -> list[Task]:
    """Where only strided 1x1 convolutions read a picture, compute just the pixels that they read."""
    while True:
        skipper = _Skipper(tasks)
        for task in reversed(tasks):
            if _skipping_stride(task):
                skipper.shrink_input_of(task)
        if not skipper.replaced:
            return tasks
        tasks = [new for task in tasks for new in skipper.replaced.get(task, [task])]


def _is_inner(tensor: Tensor) -> bool:
    return not tensor.external and tensor.base is None


def _picture_layer(task: Task) -> Layer | None:
    return try_describe(task) if task.op == "conv" and len(task.input(0).shape) == 4 else None


def _skipping_stride(task: Task) -> tuple[int, ...] | None:
    """Return the stride of a convolution that reads only every so many pixels."""
    if task.op != "conv" or set(task.attrs["stride"]) == {1}:
        return None
    layer = _picture_layer(task)
    return tuple(task.attrs["stride"]) if layer and layer.taps == 1 and not layer.is_padded else None


class _Skipper:
    """One sweep over the tasks, which replaces each at most once."""

    def __init__(self, tasks: list[Task]) -> None:
        self.replaced: dict[Task, list[Task]] = {}
        self._readers = readers_by_root(tasks) if any(map(_skipping_stride, tasks)) else {}
        self._producers = {task.outputs[0]: task for task in tasks if len(task.outputs) == 1}

    def shrink_input_of(self, task: Task) -> None:
        x, stride = task.input(0), _skipping_stride(task)
        readers = self._readers.get(x, [])
        alike = all(each.inputs[0] is x and _skipping_stride(each) == stride for each in readers)
        if not readers or not alike or stride is None:
            return
        size = task.outputs[0].shape[1:3]
        changes: dict[Task, list[Task]] = {}
        small = self._computed_small(x, size, stride, changes, _FURTHEST_BACK)
        if small is None or not any(each.op == "conv" for each in changes):
            return
        for each in readers:
            attrs = {**each.attrs, "stride": (1, 1), "pad": ((0, 0), (0, 0))}
            changes[each] = [replace(each, inputs=(small, *each.inputs[1:]), attrs=attrs)]
        if self.replaced.keys().isdisjoint(changes):
            self.replaced |= changes

    def _computed_small(
        self,
        tensor: Tensor,
        size: tuple[int, ...],
        stride: tuple[int, ...],
        changes: dict[Task, list[Task]],
        depth: int,
    ) -> Tensor | None:
        """Make a picture's producer compute only the wanted pixels, if it can, and return them."""
        task = self._producers.get(tensor)
        if task is None or not _is_inner(tensor) or not depth:
            return None
        small = Tensor(tensor.dtype, (tensor.shape[0], *size, tensor.shape[3]))
        if layer := _picture_layer(task):
            axes = (layer.vertical, layer.horizontal)
            longer = tuple(axis.stride * step for axis, step in zip(axes, stride, strict=True))
            attrs = {"stride": longer, "pad": tuple((axis.before, axis.after) for axis in axes), "cover_all": False}
            changes[task] = [replace(task, outputs=(small,), attrs={**task.attrs, **attrs})]
            return small
        pictures = [operand for operand in task.operands if any(count != 1 for count in operand.shape[-3:-1])]
        if not task.elementwise or any((each.dtype, each.shape) != (tensor.dtype, tensor.shape) for each in pictures):
            return None
        picks, smaller = [], {}
        for picture in pictures:
            is_private = (
                self._readers.get(picture) == [task] and sum(each.root is picture for each in task.operands) == 1
            )
            computed = self._computed_small(picture, size, stride, changes, depth - 1) if is_private else None
            smaller[picture] = computed or Tensor(small.dtype, small.shape)
            if computed is None:
                attrs = {"size": (1, 1), "stride": stride, "pad": ((0, 0), (0, 0)), "cover_all": False}
                picks.append(
                    Task("max_pool", task.name, (picture,), (smaller[picture],), {**attrs, "layout": "channels_last"})
                )
        inputs = tuple(operand and smaller.get(operand, operand) for operand in task.inputs)
        changes[task] = [*picks, replace(task, inputs=inputs, outputs=(small,))]
        return small
