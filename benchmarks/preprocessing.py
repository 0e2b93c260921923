#!/usr/bin/env python3
"""Time two SavedModels that do their own preprocessing, beside TensorFlow in one run, at batch 64.

One classifies raw text behind a TextVectorization layer, and the other reads tf.Example records. Each run gets the next
of many batches, so the sizes that depend on the data keep changing, as they do in service. The engines take turns, and
the time is the mean run of an engine's best round. A ratio below 1 means that opgraph is ahead. It needs TensorFlow.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import tensorflow as tf

import opgraph as og

BATCH, WORDS = 64, [f"w{number:x}" for number in range(30_000)]
NUMBERS, CATEGORIES = [f"number{place}" for place in range(6)], [f"category{place}" for place in range(4)]


def review(rng):
    words = [WORDS[rank % len(WORDS)] for rank in rng.zipf(1.2, rng.integers(20, 120))]
    return " ".join(word.title() + "," if rng.random() < 0.1 else word for word in words).encode()


def text_classifier():
    vectorize = tf.keras.layers.TextVectorization(output_sequence_length=100, vocabulary=WORDS[:20_000])
    layers = [tf.keras.layers.Embedding(20_002, 32), tf.keras.layers.GlobalAveragePooling1D(), tf.keras.layers.Dense(4)]
    model = tf.keras.Sequential([tf.keras.Input((), dtype="string"), vectorize, *layers])
    return model, lambda x: {"y": tf.nn.softmax(model(x))}


def record(rng):
    example = tf.train.Example()
    for name in NUMBERS:
        example.features.feature[name].float_list.value.append(rng.normal())
    for name in CATEGORIES:
        example.features.feature[name].bytes_list.value.append(WORDS[rng.integers(1200)].encode())
    example.features.feature["history"].int64_list.value.extend(rng.integers(1000, size=rng.integers(1, 10)))
    return example.SerializeToString()


def record_model():
    features = {name: tf.io.FixedLenFeature([1], tf.float32, [0.0]) for name in NUMBERS}
    features |= {name: tf.io.FixedLenFeature([], tf.string) for name in CATEGORIES}
    features["history"] = tf.io.VarLenFeature(tf.int64)
    model = tf.Module()
    model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(WORDS[:999], tf.range(999)), 999)
    shapes = [(1000, 8), (len(NUMBERS) + 8 * (len(CATEGORIES) + 1), 64), (64, 1)]
    model.rows, model.hidden, model.last = (tf.Variable(tf.random.normal(shape, stddev=0.1)) for shape in shapes)

    def serve(x):
        parsed = tf.io.parse_example(x, features)
        ids = [model.table.lookup(parsed[name]) for name in CATEGORIES[:2]]
        ids += [tf.strings.to_hash_bucket_fast(parsed[name], 1000) for name in CATEGORIES[2:]]
        columns = [*(parsed[name] for name in NUMBERS), *(tf.gather(model.rows, each) for each in ids)]
        columns.append(tf.nn.safe_embedding_lookup_sparse(model.rows, parsed["history"]))
        return {"y": tf.sigmoid(tf.nn.relu(tf.concat(columns, 1) @ model.hidden) @ model.last)}

    return model, serve


def seconds_per_run(run, batches):
    started = time.perf_counter()
    for batch in batches:
        run(batch)
    return (time.perf_counter() - started) / len(batches)


def export(model, serve, folder):
    archive = tf.keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", serve, [tf.TensorSpec([None], tf.string, "x")])
    archive.write_out(str(folder), verbose=False)


def compare(name, build, draw, folder, arguments):
    export(*build(), folder)
    loaded, session = tf.saved_model.load(folder), og.Session(og.load(folder), threads=arguments.threads)
    signature = loaded.signatures["serving_default"]
    engines = [lambda x: session.run({"x": x})[0], lambda x: signature(x=tf.constant(x))["y"].numpy()]
    rng, best = np.random.default_rng(0), np.full(2, np.inf)
    for _ in range(arguments.rounds):
        batches = [np.array([draw(rng) for _ in range(BATCH)], object) for _ in range(arguments.runs)]
        np.testing.assert_allclose(*(run(batches[0]) for run in engines), rtol=1e-4, atol=1e-6)
        best = np.minimum(best, [seconds_per_run(run, batches) for run in engines])
    print(f"{name:18} opgraph {best[0] * 1e3:6.2f} ms   TensorFlow {best[1] * 1e3:6.2f} ms   {best[0] / best[1]:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=50, help="in a round, each on a new batch")
    arguments = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(arguments.threads)
    with tempfile.TemporaryDirectory() as scratch:
        compare("TextVectorization", text_classifier, review, Path(scratch, "text"), arguments)
        compare("tf.Example", record_model, record, Path(scratch, "records"), arguments)


if __name__ == "__main__":
    main()
