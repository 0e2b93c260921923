"""Fine-tunes a transformer from ONNX under a new classifier, on sequences of any length, and exports the two as one.

    python examples/fine_tune_transformer.py encoder.onnx tuned.onnx [learning rate]

The model has BERT's inputs, and its first output holds a vector for each token, as all-MiniLM-L6-v2's does.
"""

import sys

import numpy as np
from token_sequences import CLASSES, accuracy_of, token_sequences

import opgraph as og

source, destination, *rate = sys.argv[1:]
graph = og.load(source)  # its weights are parameters
names, hidden = [value.name.removesuffix(":0") for value in graph.inputs], graph.outputs[0]
mask = og.ops.cast(graph["attention_mask"], hidden.dtype)[:, :, None]
pooled = og.ops.reduce_sum(hidden * mask, 1) / og.ops.reduce_sum(mask, 1)
head = graph.parameter("classifier", np.zeros((hidden.shape[-1], CLASSES), hidden.dtype))
logits = og.ops.matmul(pooled, head, name="logits")

loss = og.training.softmax_cross_entropy(logits, graph.input("labels", ("N",), "int64"))
updates = og.training.adamw(loss, learning_rate=float(*rate or [5e-5]))
trainer = og.Session(graph, outputs=[loss], updates=updates)
evaluator = og.Session(graph, outputs=[logits], state=trainer.state)


def feeds_of(sequences):
    feeds = {"input_ids": sequences, "attention_mask": np.sign(sequences), "token_type_ids": 0 * sequences}
    return {name: feeds[name] for name in names}


def predict(sequences):
    return evaluator.run(feeds_of(sequences))[0]


before, rng = accuracy_of(predict), np.random.default_rng(0)
for _ in range(40):
    sequences, labels = token_sequences(rng, 16)
    trainer.run(feeds_of(sequences) | {"labels": labels})
after = accuracy_of(predict)

og.export(og.training.freeze(graph, trainer.state, [logits]), destination, outputs=["logits"])
print(f"accuracy: {before:.1%} before, {after:.1%} after")
