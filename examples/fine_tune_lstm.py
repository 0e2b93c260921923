"""Fine-tunes a Keras LSTM from its SavedModel, on sequences of any length, and exports it to ONNX.

    python examples/fine_tune_lstm.py saved_model_folder tuned.onnx

The model takes one batch of tokens, in which 0 is padding, and gives logits for at least three classes.
"""

import sys

import numpy as np
from token_sequences import accuracy_of, token_sequences

import opgraph as og

source, destination = sys.argv[1:]
graph = og.load(source)  # its variables are parameters
(tokens,), (logits,) = graph.inputs, graph.outputs
loss = og.training.softmax_cross_entropy(logits, graph.input("labels", ("N",), "int64"))
gradients = og.training.clip_by_global_norm(og.training.parameter_gradients(loss), 1.0)
trainer = og.Session(graph, outputs=[loss], updates=og.training.adam(gradients, learning_rate=0.03))
evaluator = og.Session(graph, outputs=[logits], state=trainer.state)


def predict(sequences):
    return evaluator.run({tokens: sequences.astype(tokens.dtype)})[0]


before, rng = accuracy_of(predict), np.random.default_rng(0)
for _ in range(60):
    sequences, labels = token_sequences(rng, 32)
    trainer.run({tokens: sequences.astype(tokens.dtype), "labels": labels})
after = accuracy_of(predict)

og.export(og.training.freeze(graph, trainer.state, [logits]), destination)
print(f"accuracy: {before:.1%} before, {after:.1%} after")
