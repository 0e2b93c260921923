"""Fine-tunes the last layer of a frozen TensorFlow graph, so that it puts its three shapes in other classes."""

from pathlib import Path

import numpy as np
from drawn_shapes import drawn_shapes

import opgraph as og

NEW_CLASSES = np.array([1, 2, 0])


def accuracy_of(graph):
    pictures, shapes = drawn_shapes(300, seed=1000)
    (probabilities,) = og.Session(graph).run({"image": pictures})
    return np.mean(probabilities.argmax(1) == NEW_CLASSES[shapes])


frozen = og.load(Path(__file__).with_name("shapes_cnn.pb"))
graph = og.training.unfreeze(frozen, "net/dense/*")
loss = og.training.softmax_cross_entropy(graph["logits"], graph.input("labels", ("N",), "int64"))
trainer = og.Session(graph, outputs=[loss], updates=og.training.adam(loss, learning_rate=0.1))
for step in range(80):
    pictures, shapes = drawn_shapes(30, seed=step)
    trainer.run({"image": pictures, "labels": NEW_CLASSES[shapes]})

before, after = accuracy_of(frozen), accuracy_of(og.training.freeze(graph, trainer.state))
print(f"accuracy on the new classes: {before:.1%} before, {after:.1%} after")
