"""Trains the small network that the examples load, as a SavedModel and as a frozen graph. It needs TensorFlow."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from drawn_shapes import NAMES, SIDE, drawn_shapes
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

layers = tf.keras.layers
tf.keras.utils.set_random_seed(0)
model = tf.keras.Sequential([tf.keras.Input((SIDE, SIDE, 1))], name="net")
for number, filters in enumerate((8, 16, 32), start=1):
    model.add(layers.Conv2D(filters, 3, padding="same", use_bias=False, name=f"conv{number}"))
    model.add(layers.BatchNormalization(momentum=0.9, name=f"norm{number}"))
    model.add(layers.ReLU(name=f"relu{number}"))
    model.add(layers.MaxPool2D(name=f"pool{number}") if number < 3 else layers.GlobalAveragePooling2D(name="mean"))
model.add(layers.Dense(len(NAMES), name="dense"))
model.compile("adam", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"])
model.fit(*drawn_shapes(3000, seed=0), epochs=6, verbose=2)


@tf.function
def classify(image):
    logits = tf.identity(model(image), name="logits")
    return tf.nn.softmax(logits, name="probabilities")


frozen = convert_variables_to_constants_v2(classify.get_concrete_function(tf.TensorSpec((None, SIDE, SIDE, 1))))
graph_def = tf.compat.v1.graph_util.extract_sub_graph(frozen.graph.as_graph_def(), ["probabilities"])
here = Path(__file__).parent
(here / "shapes_cnn.pb").write_bytes(graph_def.SerializeToString())
archive = tf.keras.export.ExportArchive()
archive.track(model)
signature = [tf.TensorSpec((None, SIDE, SIDE, 1), name="image")]
archive.add_endpoint("serve", lambda image: {"probabilities": tf.nn.softmax(model(image))}, signature)
archive.write_out(here / "shapes_model")
images, _ = drawn_shapes(6, seed=1)
np.savez_compressed(here / "shapes_cnn.npz", image=images, probabilities=classify(images))
