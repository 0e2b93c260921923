"""Trains a small convolutional network on scikit-learn's digits. It needs `pip install scikit-learn`."""

import numpy as np
from sklearn.datasets import load_digits

import opgraph as og
from opgraph import ops

rng = np.random.default_rng(0)
digits = load_digits()
images, classes = (digits.images[:, None] / 16).astype("float32"), digits.target
held_out, seen = np.split(rng.permutation(len(images)), [357])

graph = og.Graph()
x, labels = graph.input("x", ("N", 1, 8, 8)), graph.input("labels", ("N",), "int64")


def weights(name, *shape):
    return graph.parameter(name, (rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype("float32"))


# Two networks share the parameters: one normalises by the batch, and the other by the running statistics.
updates, training, testing = {}, x, x
for layer, channels in enumerate((16, 32)):
    ones = np.ones(channels, "float32")
    w = weights(f"w{layer}", channels, training.shape[1], 3, 3)
    gamma, beta = graph.parameter(f"gamma{layer}", ones), graph.parameter(f"beta{layer}", 0 * ones)
    mean = graph.parameter(f"mean{layer}", 0 * ones, trainable=False)
    var = graph.parameter(f"var{layer}", ones, trainable=False)
    training, updates[mean], updates[var] = ops.batch_norm(ops.conv(training, w, pad=1), gamma, beta, mean, var)
    testing = ops.fixed_batch_norm(ops.conv(testing, w, pad=1), gamma, beta, mean, var)
    training, testing = (ops.max_pool(ops.relu(y), 2) for y in (training, testing))
dense = weights("dense", 10, 128)
training, testing = (ops.matmul(ops.reshape(y, (-1, 128)), dense, transpose_b=True) for y in (training, testing))

loss = og.training.softmax_cross_entropy(training, labels)
trainer = og.Session(graph, outputs=[loss], updates=updates | og.training.adam(loss, learning_rate=3e-3))
tester = og.Session(graph, outputs=[ops.argmax(testing)], state=trainer.state)

for epoch in range(8):
    losses = [
        trainer.run({x: images[batch], labels: classes[batch]})[0] for batch in np.split(rng.permutation(seen), 30)
    ]
    print(f"epoch {epoch + 1}: loss {np.mean(losses):.3f}")
accuracy = np.mean(tester.run({x: images[held_out]})[0] == classes[held_out])
print(f"held-out accuracy: {accuracy:.1%}")
