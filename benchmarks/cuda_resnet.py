"""ResNet-50 in og.ops, with the layers and the weight names of torchvision's."""

from collections.abc import Callable
from typing import Any

import opgraph as og
from opgraph import ops

LEARNING_RATE, MOMENTUM = 0.01, 0.9
CLASSES, SIDE = 1000, 224
_STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))  # the width and the number of their blocks


class ResNet:
    """`weights(name, shape)` gives each array. In training, `updates` holds the next value of every parameter."""

    def __init__(self, weights: Callable[[str, tuple[int, ...]], Any], batch: int, *, training: bool) -> None:
        self.graph, self._weights, self._training = og.Graph(), weights, training
        self.updates: dict[og.Value, og.Value] = {}
        x = self.graph.input("images", (batch, 3, SIDE, SIDE), "float32")
        x = ops.relu(self._layer(x, "conv1", "bn1", 64, size=7, stride=2))
        x = ops.max_pool(x, size=3, stride=2, pad=1, cover_all=False)
        for stage, (width, blocks) in enumerate(_STAGES, 1):
            for block in range(blocks):
                x = self._block(x, f"layer{stage}.{block}", width, stride=2 if stage > 1 and block == 0 else 1)
        x = ops.reduce_mean(x, (2, 3))
        logits = ops.matmul(x, self._parameter("fc.weight", CLASSES, x.shape[1]), transpose_b=True)
        self.output = logits + self._parameter("fc.bias", CLASSES)
        if training:
            labels = self.graph.input("labels", (batch,), "int64")
            self.output = og.training.softmax_cross_entropy(self.output, labels)
            self.updates |= og.training.sgd(self.output, learning_rate=LEARNING_RATE, momentum=MOMENTUM)

    def session(self, **options: Any) -> og.Session:
        """Return a session that gives the logits, or in training the loss."""
        return og.Session(self.graph, outputs=[self.output], updates=self.updates, strict=True, **options)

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

    def _parameter(self, name: str, *shape: Any, trainable: bool = True) -> og.Value:
        return self.graph.parameter(name, self._weights(name, shape), trainable=trainable)
