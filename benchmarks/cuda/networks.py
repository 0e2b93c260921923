"""ResNet-50 and BERT-base in og.ops. Their weights have the names of those in peers.py."""

from collections.abc import Callable
from typing import Any

import opgraph as og
from opgraph import ops

LEARNING_RATE, MOMENTUM = 0.01, 0.9
CLASSES, SIDE = 1000, 224
STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))  # the width and the number of their blocks

ADAM_RATE, MASKED, EPSILON = 2e-5, -1e4, 1e-12
VOCABULARY, POSITIONS, TOKENS, WIDTH, HEADS, LAYERS = 30522, 512, 128, 768, 12, 12

Weights = Callable[[str, tuple[int, ...]], Any]


class Network:
    """`weights(name, shape)` gives each array. In training, `updates` holds the next value of every parameter."""

    output: og.Value

    def __init__(self, weights: Weights, training: bool) -> None:
        self.graph, self._weights, self._training = og.Graph(), weights, training
        self.updates: dict[og.Value, og.Value] = {}

    def session(self, **options: Any) -> og.Session:
        """Return a session that gives the result, or in training the loss."""
        return og.Session(self.graph, outputs=[self.output], updates=self.updates, strict=True, **options)

    def _dense(self, x: og.Value, name: str, width: int) -> og.Value:
        w = self._parameter(f"{name}.weight", width, x.shape[-1])
        return ops.matmul(x, w, transpose_b=True, name=name) + self._parameter(f"{name}.bias", width)

    def _loss(self, logits: og.Value) -> og.Value:
        return og.training.softmax_cross_entropy(logits, self.graph.input("labels", logits.shape[:1], "int64"))

    def _parameter(self, name: str, *shape: Any, trainable: bool = True) -> og.Value:
        return self.graph.parameter(name, self._weights(name, shape), trainable=trainable)


class ResNet(Network):
    """Gives the logits. It trains with momentum."""

    def __init__(self, weights: Weights, batch: int, *, training: bool) -> None:
        super().__init__(weights, training)
        x = self.graph.input("images", (batch, 3, SIDE, SIDE), "float32")
        x = ops.relu(self._layer(x, "conv1", "bn1", 64, size=7, stride=2))
        x = ops.max_pool(x, size=3, stride=2, pad=1, cover_all=False)
        for stage, (width, blocks) in enumerate(STAGES, 1):
            for block in range(blocks):
                x = self._block(x, f"layer{stage}.{block}", width, stride=2 if stage > 1 and block == 0 else 1)
        self.output = self._dense(ops.reduce_mean(x, (2, 3)), "fc", CLASSES)
        if training:
            self.output = self._loss(self.output)
            self.updates |= og.training.sgd(self.output, learning_rate=LEARNING_RATE, momentum=MOMENTUM)

    def _block(self, x: og.Value, name: str, width: int, stride: int) -> og.Value:
        y = ops.relu(self._layer(x, f"{name}.conv1", f"{name}.bn1", width))
        y = ops.relu(self._layer(y, f"{name}.conv2", f"{name}.bn2", width, size=3, stride=stride))
        y = self._layer(y, f"{name}.conv3", f"{name}.bn3", 4 * width)
        if x.shape != y.shape:
            x = self._layer(x, f"{name}.downsample.0", f"{name}.downsample.1", 4 * width, stride=stride)
        return ops.relu(y + x)

    def _layer(self, x: og.Value, conv: str, norm: str, channels: int, size: int = 1, stride: int = 1) -> og.Value:
        w = self._parameter(f"{conv}.weight", channels, x.shape[1], size, size)
        x = ops.conv(x, w, stride=stride, pad=size // 2, name=conv)
        gamma, beta = (self._parameter(f"{norm}.{part}", channels) for part in ("weight", "bias"))
        mean, var = (self._parameter(f"{norm}.running_{part}", channels, trainable=False) for part in ("mean", "var"))
        if not self._training:
            return ops.fixed_batch_norm(x, gamma, beta, mean, var, epsilon=1e-5, name=norm)
        y, self.updates[mean], self.updates[var] = ops.batch_norm(x, gamma, beta, mean, var, epsilon=1e-5, name=norm)
        return y


class Bert(Network):
    """Gives the last hidden states. It trains a classifier of the first token with Adam, and has no dropout."""

    def __init__(self, weights: Weights, batch: int, *, training: bool) -> None:
        super().__init__(weights, training)
        tokens, visible = (self.graph.input(name, (batch, TOKENS), "int64") for name in ("tokens", "visible"))
        x = ops.gather(self._parameter("words.weight", VOCABULARY, WIDTH), tokens)
        x = self._norm(x + self._parameter("positions.weight", POSITIONS, WIDTH)[:TOKENS], "norm")
        mask = ops.reshape((1 - ops.cast(visible, "float32")) * MASKED, (batch, 1, 1, TOKENS))
        for layer in range(LAYERS):
            x = self._block(x, mask, f"blocks.{layer}")
        self.output = x
        if training:
            self.output = self._loss(self._dense(x[:, 0], "fc", CLASSES))
            self.updates |= og.training.adam(self.output, learning_rate=ADAM_RATE)

    def _block(self, x: og.Value, mask: og.Value, name: str) -> og.Value:
        parts = (self._dense(x, f"{name}.{part}", WIDTH) for part in ("query", "key", "value"))
        heads = (ops.transpose(ops.reshape(part, (-1, TOKENS, HEADS, WIDTH // HEADS)), (0, 2, 1, 3)) for part in parts)
        joined = ops.reshape(ops.transpose(ops.attention(*heads, mask), (0, 2, 1, 3)), x.shape)
        x = self._norm(self._dense(joined, f"{name}.join", WIDTH) + x, f"{name}.norm1")
        wide = ops.gelu(self._dense(x, f"{name}.widen", 4 * WIDTH))
        return self._norm(self._dense(wide, f"{name}.narrow", WIDTH) + x, f"{name}.norm2")

    def _norm(self, x: og.Value, name: str) -> og.Value:
        gamma, beta = (self._parameter(f"{name}.{part}", WIDTH) for part in ("weight", "bias"))
        return ops.layer_norm(x, gamma, beta, epsilon=EPSILON, name=name)
