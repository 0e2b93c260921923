"""Compares opgraph with TensorFlow on control flow, in each form that TensorFlow can write it.

With --record, it writes the graphs and TensorFlow's results to the file that the tests replay.
"""

import argparse
import io
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import tensorflow as tf
from control_flow_cases import CASES, random_program
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tensorflow.python.grappler import tf_optimizer

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))
from recorded_control_flow import FEEDS, RECORDED, replay  # noqa: E402

v1 = tf.compat.v1
INPUTS = [tf.TensorSpec((None, 3), "float32", "x"), tf.TensorSpec((), "int32", "n"), tf.TensorSpec((), "bool", "p")]


def named(results):
    return [tf.identity(result, name=f"out{place}") for place, result in enumerate(results)]


def frames(program):
    """TensorFlow 1's Switch, Merge, Enter and Exit."""
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            named(program(*(v1.placeholder(spec.dtype, spec.shape, spec.name) for spec in INPUTS)))
    finally:
        v1.enable_control_flow_v2()
    return graph.as_graph_def()


def traced(program):
    return tf.function(lambda x, n, p: named(program(x, n, p)), INPUTS, autograph=False).get_concrete_function()


def functions(program):
    return traced(program).graph.as_graph_def()


def lowered(program):
    return convert_variables_to_constants_v2(traced(program), lower_control_flow=True).graph.as_graph_def()


def optimised(program):
    """Frames after Grappler, which shares work between conds and drops their own copies of predicates."""
    meta = v1.train.export_meta_graph(graph_def=frames(program), graph=tf.Graph())
    meta.collection_def["train_op"].node_list.value.extend(outputs_of(meta.graph_def))
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.min_graph_nodes = -1
    return tf_optimizer.OptimizeGraph(config, meta)


def outputs_of(graph_def):
    return sorted(node.name for node in graph_def.node if node.name.startswith("out") and node.name[3:].isdecimal())


def results_of(graph_def):
    """Return the outputs by "run/name". A run that TensorFlow refuses has none."""
    results, names = {}, outputs_of(graph_def)
    config = v1.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    with v1.Session(graph=tf.Graph(), config=config) as session:
        tf.import_graph_def(graph_def, name="")
        present = {node.name for node in graph_def.node}
        for run, feeds in enumerate(FEEDS):
            try:
                arrays = session.run(
                    [f"{name}:0" for name in names], {f"{k}:0": v for k, v in feeds.items() if k in present}
                )
            except tf.errors.InvalidArgumentError:
                continue
            results |= {f"{run}/{name}": array for name, array in zip(names, arrays, strict=True)}
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=4, help="how many random programs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="reference")
    parser.add_argument("--only-random", action="store_true")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    programs = {f"random_{seed}": random_program(seed) for seed in range(args.seed, args.seed + args.random)}
    files, failures = {}, 0
    for name, program in ({} if args.only_random else CASES).items() | programs.items():
        for form in (frames, functions, lowered, optimised):
            if name == "gradient_of_cond" and form in (functions, lowered):
                continue  # these keep intermediate values in Optionals, which opgraph refuses
            title, graph_def, archive = f"{name}-{form.__name__}", form(program), io.BytesIO()
            results = results_of(graph_def)
            if not results:
                print(f"{title}: TensorFlow runs it on none of the feeds")
                continue
            np.savez(archive, **results)
            files |= {
                f"{title}.pb": graph_def.SerializeToString(deterministic=True),
                f"{title}.npz": archive.getvalue(),
            }
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "graph.pb")
                path.write_bytes(files[f"{title}.pb"])
                try:
                    for optimize in (True, False):
                        replay(path, results, device=args.device, optimize=optimize)
                except Exception as error:
                    failures += 1
                    print(f"{title}: {type(error).__name__}: {' '.join(str(error).split())[:400]}", flush=True)
    if args.record:
        with zipfile.ZipFile(RECORDED, "w") as recorded:
            for name, data in sorted(files.items()):
                recorded.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    print(f"{failures} of {len(files) // 2} graphs differ")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
