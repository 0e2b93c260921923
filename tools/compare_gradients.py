"""Compares gradients through control flow with TensorFlow's, on awkward programs and on Keras's recurrent layers.

TensorFlow differentiates the program itself. opgraph gets only the forward graph, in each form that can be written.
TF_USE_LEGACY_KERAS=1 takes the layers from Keras 2.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from compare_control_flow import FEEDS, INPUTS, frames, functions, lowered
from control_flow_cases import CASES, random_program
from eager_replay import Replay

import opgraph as og

layers = tf.keras.layers
RECURRENT = {
    "stacked_lstm": lambda: [layers.Bidirectional(layers.LSTM(5, return_sequences=True)), layers.LSTM(4)],
    "gru": lambda: [layers.GRU(5, return_sequences=True, go_backwards=True), layers.GRU(4, reset_after=False)],
    "simple_rnn": lambda: [layers.SimpleRNN(4, return_sequences=True)],
}


def with_loss(program):
    def loss(x, n, p):
        floats = [y for y in program(x, n, p) if y.dtype == tf.float32]
        return [tf.add_n([tf.reduce_sum(x) * 0, *(tf.reduce_sum(tf.sin(y)) for y in floats)])]

    return loss


def slopes_of(program):
    """Return TensorFlow's gradient for each of the feeds that it accepts. Eagerly, its loops are Python's."""
    for feeds in FEEDS:
        x, n, p = (tf.constant(feeds[spec.name], spec.dtype) for spec in INPUTS)
        try:
            with tf.GradientTape() as tape:
                tape.watch(x)
                (loss,) = program(x, n, p)
            yield feeds, [tape.gradient(loss, x)]
        except (tf.errors.OpError, LookupError, RuntimeError, ValueError):
            continue


def agrees(title, graph, y, xs, cases, is_cut=False):
    try:
        session = og.Session(graph, list(cases[0][0]) if is_cut else None, og.gradients(y, xs))
        for feeds, expected in cases:
            results = session.run({value: feeds[value.name.removesuffix(":0")] for value in session.inputs})
            for result, slope in zip(results, map(tf.convert_to_tensor, expected), strict=True):
                np.testing.assert_allclose(result, slope, rtol=1e-3, atol=1e-4 * max(1, np.abs(slope).max(initial=0)))
    except (og.Error, AssertionError) as error:
        print(f"{title}: {type(error).__name__}: {' '.join(str(error).split())[:400]}", flush=True)
        return False
    return True


def check_program(name, program, folder):
    if not (cases := list(slopes_of(program))):
        print(f"{name}: TensorFlow differentiates it on none of the feeds")
        return
    for form in (frames, functions, lowered):
        path = Path(folder, "graph.pb")
        path.write_bytes(form(program).SerializeToString())
        graph = og.load(path)
        yield agrees(f"{name}-{form.__name__}", graph, graph["out0"], ["x"], cases)


def check_model(name, stack, folder):
    model = tf.keras.Sequential([layers.Input((None, 3)), layers.Masking(), *stack])
    module, cases = tf.Module(), []
    module.weights = [each if isinstance(each, tf.Variable) else each.value for each in model.trainable_variables]
    module.loss = tf.function(lambda x: {"loss": tf.reduce_sum(tf.sin(model(x)))})
    tf.saved_model.save(module, Path(folder, name), module.loss.get_concrete_function(tf.TensorSpec((None, None, 3))))
    graph = og.load(Path(folder, name))
    for shape in (2, 7, 3), (3, 1, 3):
        x = np.random.default_rng(0).standard_normal(shape, "float32")
        x[0, 4:] = 0
        with tf.GradientTape() as tape:
            tape.watch(x := tf.constant(x))
            loss = module.loss(x)["loss"]
        cases.append(({"x": x.numpy()}, tape.gradient(loss, [x, *module.weights])))
    state = og.Session(graph).state
    xs = [next(key for key in state if np.array_equal(state[key], weight)) for weight in module.weights]
    return agrees(name, graph, graph["loss"], ["x", *xs], cases)


def check_frozen(folder):
    """Compare the gradients of a trained model's input and of all its weights."""
    case, data = json.loads((folder / "case.json").read_text()), np.load(folder / "data.npz")
    graph_def = tf.compat.v1.GraphDef.FromString((folder / "graph.pb").read_bytes())
    feeds = {name.removesuffix(":0"): data[f"in{place}"] for place, name in enumerate(case["inputs"])}
    constants = {node.name: node.attr["value"].tensor for node in graph_def.node if node.op == "Const"}
    arrays = {name: tf.make_ndarray(tensor) for name, tensor in constants.items()}
    weights = {name: array for name, array in arrays.items() if array.dtype == np.float32 and np.unique(array).size > 1}
    given, output = {name: tf.constant(array) for name, array in (feeds | weights).items()}, case["outputs"][-1]
    with tf.GradientTape() as tape:
        tape.watch(given)
        loss = tf.reduce_sum(tf.sin(Replay(graph_def, given).tensor(output)))
    graph = og.training.unfreeze(og.load(folder / "graph.pb"), list(weights))
    ours = og.ops.reduce_sum(og.ops.sin(graph[output]))
    return agrees(
        folder.name, graph, ours, list(given), [(feeds, tape.gradient(loss, list(given.values())))], is_cut=True
    )


def randomized(stack):
    """Give each weight values of its own, by which it can be found again."""
    tf.keras.Sequential([layers.Input((None, 3)), *stack])
    for weight in (weight for layer in stack for weight in layer.trainable_variables):
        weight.assign(tf.random.normal(weight.shape, stddev=0.5))
    return stack


def check_generated(count):
    programs = CASES | {f"random_{seed}": random_program(seed) for seed in range(count)}
    with tempfile.TemporaryDirectory() as folder:
        yield from (check_model(name, randomized(stack()), folder) for name, stack in RECURRENT.items())
        for name, program in programs.items():
            yield from check_program(name, with_loss(program), folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=4, help="how many random programs")
    parser.add_argument(
        "folders", nargs="*", type=Path, help="frozen models to compare instead, each with its case.json"
    )
    args = parser.parse_args()
    tf.keras.utils.set_random_seed(0)
    verdicts = list(map(check_frozen, args.folders) if args.folders else check_generated(args.random))
    print(f"{verdicts.count(False)} of {len(verdicts)} graphs differ")
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
