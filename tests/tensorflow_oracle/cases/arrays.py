"""Shapes, joining, slicing and sequences."""

import math

import numpy as np

from tensorflow_oracle.drawing import ANY, COMPLEX, FLOATS, INDEXES, MOVABLE, NUMBERS, STRING, Constant, case


def _tensor(d, least_rank=0, most_rank=3):
    dtypes = ANY + COMPLEX if d.op in ("ConjugateTranspose", "StridedSliceGrad") else MOVABLE
    return d.array(d.shape(least_rank, most_rank), d.choice(dtypes), special=True)


def _resized(shape, axis, size):
    sizes = list(shape)
    sizes[axis] = size
    return sizes


@case("Rank", "ZerosLike", "OnesLike", "Snapshot", "DeepCopy", "GuaranteeConst", "StopGradient", "PreventGradient")
@case("Where", lenient="Unhandled input dimensions: 0")
def one_tensor(d):
    return d.call(_tensor(d))


@case("Shape", "Size", "ShapeN")
def shape(d):
    dtype, count = d.choice(MOVABLE), d.int(1, 3) if d.op == "ShapeN" else 1
    return d.call(*(d.array(d.shape(), dtype) for _ in range(count)), out_type=d.choice([None, *INDEXES]))


@case("Reshape")
def reshape(d):
    x = _tensor(d)
    sizes, cut = d.rng.permutation(x.shape).tolist(), d.int(0, x.ndim)
    wanted = d.choice([sizes, [math.prod(sizes[:cut]), 1, *sizes[cut:]], [*sizes[:cut], -1], [-1, 2], [-1, -1]])
    return d.call(x, d.index(wanted))


@case("Squeeze")
def squeeze(d):
    x = d.array(d.shape(0, 4, most=2), d.choice(MOVABLE))
    axes = [axis for axis in d.axes(x.ndim) if x.shape[axis] == 1 or d.chance(0.2)]
    return d.call(x, squeeze_dims=d.choice([None, axes, axes * 2]))


@case("ExpandDims")
def expand_dims(d):
    x = _tensor(d)
    axis = d.axis(x.ndim + 1 + d.chance(0.2))
    return d.call(x, d.index(d.choice([axis, [axis]])))


@case("Transpose", "ConjugateTranspose")
def transpose(d):
    x = _tensor(d, 0, 4)
    return d.call(x, d.index([axis - x.ndim * d.chance(0.2) for axis in d.rng.permutation(x.ndim)]))


@case("BroadcastTo")
def broadcast_to(d):
    shapes = d.broadcasting()
    return d.call(
        d.array(shapes[0], d.choice(MOVABLE)), d.index(np.broadcast_shapes(*shapes) if d.chance(0.8) else shapes[1])
    )


@case("BroadcastArgs", "BroadcastGradientArgs")
def broadcast_shapes(d):
    dtype = d.choice(INDEXES)
    return d.call(*(np.array(each, dtype) for each in (d.broadcasting() if d.chance(0.8) else [d.shape(), d.shape()])))


@case("Tile")
def tile(d):
    x = _tensor(d)
    return d.call(x, d.index([d.size(most=3) for _ in x.shape]))


@case("Fill")
def fill(d):
    return d.call(d.index(d.shape() if d.chance(0.9) else [2, -1]), d.array((), d.choice(MOVABLE), special=True))


@case("Empty")
def empty(d):
    return d.call(d.index(d.shape(), "int32"), dtype=d.choice((*ANY, STRING)), init=True)


@case("Concat", "ConcatV2", "ConcatOffset")
def concat(d):
    first, dtype = d.shape(1), d.choice(MOVABLE)
    axis = d.axis(len(first))
    shapes = [_resized(first, axis if d.chance(0.9) else 0, d.size()) for _ in range(d.int(2, 4))]
    if d.op == "ConcatOffset":
        return d.call(axis, *(np.array(_resized(first, axis, each[axis]), "int32") for each in shapes))
    xs = [d.array(each, dtype) for each in shapes]
    return d.call(axis, *xs) if d.op == "Concat" else d.call(*xs, d.index(axis))


@case("Pack")
def pack(d):
    sizes, dtype = d.shape(), d.choice(MOVABLE)
    return d.call(*(d.array(sizes, dtype) for _ in range(d.int(1, 3))), axis=d.choice([None, d.axis(len(sizes) + 1)]))


def _count_of_parts(d):
    return 70 if d.chance(0.05) else d.int(1, 3)


@case("Unpack")
def unpack(d):
    sizes, count = d.shape(1, most=2), _count_of_parts(d)
    axis = d.axis(len(sizes))
    return d.call(d.array(_resized(sizes, axis, count + d.chance(0.1)), d.choice(MOVABLE)), num=count, axis=axis)


@case("Split")
def split_evenly(d):
    sizes, count = d.shape(1, most=2), _count_of_parts(d)
    axis = d.axis(len(sizes))
    x = d.array(_resized(sizes, axis, count * sizes[axis] + d.chance(0.1)), d.choice(MOVABLE))
    return d.call(axis, x, num_split=count)


@case("SplitV", lenient="only one output.* size: -1")
def split(d):
    sizes, parts = d.shape(1), d.shape(1, 4)
    axis = d.axis(len(sizes))
    x = d.array(_resized(sizes, axis, sum(parts) + d.chance(0.1)), d.choice(MOVABLE))
    return d.call(
        x, d.index(_resized(parts, d.axis(len(parts)), -1) if d.chance(0.5) else parts), axis, num_split=len(parts)
    )


@case("Pad", "PadV2")
def pad(d):
    x = _tensor(d)
    return d.call(x, Constant(d.positions((x.ndim, 2), 3)), *[d.array((), x.dtype, special=True)] * (d.op == "PadV2"))


@case("MirrorPad", "MirrorPadGrad")
def mirror_pad(d):
    sizes, mode = d.shape(least=1), d.choice(["REFLECT", "SYMMETRIC"])
    most = [size - (mode == "REFLECT") + d.chance(0.1) for size in sizes]
    widths = np.reshape([[d.int(0, each), d.int(0, each)] for each in most], (-1, 2))
    sizes = sizes if d.op == "MirrorPad" else [size + sum(pair) for size, pair in zip(sizes, widths, strict=True)]
    return d.call(d.array(sizes, d.choice(MOVABLE)), d.index(widths), mode=mode)


@case("Slice")
def take_slice(d):
    x, dtype = _tensor(d), d.choice(INDEXES)
    starts = [d.int(0, size) if d.chance(0.5) else 0 for size in x.shape]
    sizes = [d.int(-1 - d.chance(0.1), size - at + d.chance(0.1)) for size, at in zip(x.shape, starts, strict=True)]
    return d.call(x, d.index(starts, dtype), d.index(sizes, dtype))


@case("StridedSlice", "StridedSliceGrad", "TensorStridedSliceUpdate")
def strided_slice(d):
    x, dtype = _tensor(d, 1, 4), d.choice(INDEXES)
    count = d.int(1, x.ndim)
    starts, stops = ([d.int(-5, 5) if d.chance(0.6) else usual for _ in range(count)] for usual in (0, 2**31 - 1))
    steps = [d.choice([1, 1, 1, 2, 3, -1, -2]) for _ in range(count)]
    shares = {"ellipsis": 0.1, "new_axis": 0.15, "shrink_axis": 0.2, "begin": 0.4, "end": 0.4}
    marks = {name: [d.chance(share) for _ in range(count)] for name, share in shares.items()}
    key = []
    for place in range(count):
        start, stop = None if marks["begin"][place] else starts[place], None if marks["end"][place] else stops[place]
        entries = {"ellipsis": ..., "new_axis": None, "shrink_axis": starts[place]}
        key.append(next((entries[name] for name in entries if marks[name][place]), slice(start, stop, steps[place])))
        steps[place] = (
            abs(steps[place]) if marks["shrink_axis"][place] and not isinstance(key[-1], slice) else steps[place]
        )
    masks = {
        f"{name}_mask": sum(bit << place for place, bit in enumerate(bits)) or None for name, bits in marks.items()
    }
    bounds = [d.index(each, dtype) for each in (starts, stops, steps)]
    if d.op == "StridedSlice":
        return d.call(x, *bounds, **masks)
    try:
        part = d.array(np.shape(x[tuple(key)]), x.dtype)
    except IndexError:
        part = x
    return d.call(d.index(x.shape, dtype) if d.op == "StridedSliceGrad" else x, *bounds, part, **masks)


@case("Range")
def count_up(d):
    dtype = d.choice(NUMBERS)
    start, limit, step = (d.array((), dtype) for _ in range(3))
    if dtype in FLOATS and d.chance(0.5):
        start, limit, step = (np.array(each / 10, dtype) for each in (d.int(-9, 9), d.int(-9, 30), d.int(1, 3)))
    return d.call(*((start, limit) if (start < limit) == (step > 0) or d.chance(0.1) else (limit, start)), step)


@case("LinSpace", lenient="num > 0: 0")
def evenly_spaced(d):
    dtype = d.choice(FLOATS)
    return d.call(d.array((), dtype), d.array((), dtype), d.index(d.size(most=9)))


@case("Reverse", lenient="first dimension. Found 0", opaque=False)
def reverse_marked(d):
    x = _tensor(d)
    return d.call(x, Constant(d.array(x.ndim, bool)))


@case("ReverseV2")
def reverse(d):
    x = _tensor(d)
    return d.call(x, d.index(d.axes(x.ndim)))


@case("ReverseSequence")
def reverse_prefixes(d):
    x = _tensor(d, 2, 4)
    time, batch = d.rng.permutation(x.ndim)[:2].tolist()
    return d.call(x, d.positions(x.shape[batch], x.shape[time] + 1, stray=0.1), seq_dim=time, batch_dim=batch or None)


@case("Roll")
def roll(d):
    x, count = _tensor(d, 1), d.choice([(), 1, 2, 3])
    return d.call(x, d.array(count, d.choice(INDEXES)), d.index(d.rng.integers(-x.ndim, x.ndim, count)))
