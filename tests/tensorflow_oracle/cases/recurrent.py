"""The fused LSTM and GRU cells."""

import numpy as np

from tensorflow_oracle.drawing import case


def _lstm_inputs(d, *leading):
    (batch, width, cells), dtype = d.shape(3, 3, least=1, most=3), d.choice(["float32", "float32", "float16"])
    shapes = [(*leading, batch, width), *[(batch, cells)] * 2, (width + cells, 4 * cells), *[cells] * 3, 4 * cells]
    attrs = {"use_peephole": d.flag(), "cell_clip": d.choice([None, -1.0, 0.0, 0.5])}
    attrs["forget_bias"] = None if d.op.endswith("V2") else d.choice([None, 0.0, 2.0])
    return [
        d.uniform(shape, dtype, -1, 1) * np.array(4 if place == 1 else 1, dtype) for place, shape in enumerate(shapes)
    ], attrs


@case("LSTMBlockCell")
def lstm_cell(d):
    inputs, attrs = _lstm_inputs(d)
    return d.call(*inputs, **attrs)


def _written(call, results):
    """Past the last step, TensorFlow clears only the two states."""
    return [result if place in (1, 6) else result[: call.inputs[0]] for place, result in enumerate(results)]


@case("BlockLSTM", "BlockLSTMV2", canonical=_written)
def lstm(d):
    length = d.int(1, 4)
    inputs, attrs = _lstm_inputs(d, length)
    return d.call(np.int64(d.choice([length, d.int(0, length)])), *inputs, **attrs)


@case("GRUBlockCell")
def gru_cell(d):
    batch, width, cells = d.shape(3, 3, least=1, most=3)
    shapes = [(batch, width), (batch, cells), (width + cells, 2 * cells), (width + cells, cells), 2 * cells, cells]
    return d.call(*map(d.array, shapes))
