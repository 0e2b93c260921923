"""Asks TensorFlow for the results of a call."""

import os
import re

import numpy as np

from graphdefs import GraphDef, Shape
from tensorflow_oracle.drawing import Call, Constant
from tensorflow_oracle.recording import Answer

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # its own kernels define an op

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

_UNSUPPORTED = re.compile(
    "No OpKernel was registered|list of allowed values|No registered '|data type is not supported|No WhereOp"
)
_NEEDS_SIZES = re.compile("Fused.*Conv2D|SpaceToBatchND|BatchToSpaceND|Dequantize")  # or their graphs do not load


def run(graph_def, feeds, nodes, *, grappler):
    """Return all the outputs of the named nodes."""
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0}, inter_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = not grappler
    config.graph_options.rewrite_options.min_graph_nodes = -1  # it would pass over graphs as small as these
    with tf.Graph().as_default() as graph, tf.compat.v1.Session(config=config) as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(graph_def.message.SerializeToString()), name="")
        outputs = [output for name in nodes for output in graph.get_operation_by_name(name).outputs]
        return session.run(outputs, {f"{name}:0": x for name, x in feeds.items()})


def ask(call, *, grappler=False):
    """Return the answer, or None if TensorFlow does not have the op for these dtypes."""
    arrays = [given.array if isinstance(given, Constant) else given for given in call.inputs]
    definition = op_def_registry.get(call.op)
    call = Call(call.op, call.inputs, _implied_attrs(definition, arrays, call.attrs) | call.attrs)
    graph_def, feeds = GraphDef(producer=_producer(definition)), {}
    for place, (x, argument) in enumerate(zip(arrays, _arguments(definition, call.attrs), strict=True)):
        # With every input fed and of unknown shape, the kernel alone decides.
        shape = Shape(x.shape if _NEEDS_SIZES.fullmatch(call.op) else None)
        dtype = call.attrs.get(argument.type_attr, x.dtype)
        feeds[graph_def.node("Placeholder", name=f"x{place}", dtype=dtype, shape=shape)] = x.copy()
    graph_def.node(call.op, *feeds, name="y", **call.attrs)
    try:
        results = run(graph_def, feeds, ["y"], grappler=grappler)
    except (tf.errors.OpError, ValueError) as error:
        message = error.message if isinstance(error, tf.errors.OpError) else str(error)
        if _UNSUPPORTED.search(message):
            return None
        lines = [line for line in message.splitlines() if line and not re.match(r"\s|Graph exec|Detected|Node:", line)]
        return Answer(call, error=(lines or [message])[0][:160])
    return Answer(call, list(map(_plain, results)))


def _plain(result):
    """TensorFlow gives a quantised type as a record of one integer."""
    array = np.asarray(result, object if isinstance(result, bytes) else None)
    return array.view(array.dtype[0]) if array.dtype.names else array


def _arguments(definition, attrs):
    for argument in definition.input_arg:
        yield from [argument] * attrs.get(argument.number_attr, len(attrs.get(argument.type_list_attr, [0])))


def _producer(definition):
    """Return the last version of the file format that has the op."""
    retired = definition.HasField("deprecation")
    return definition.deprecation.version - 1 if retired else tf.version.GRAPH_DEF_VERSION


def _count(argument, given):
    """Return the length of a list of inputs, if the attributes tell it."""
    return len(given[argument.type_list_attr]) if argument.type_list_attr in given else given.get(argument.number_attr)


def _implied_attrs(definition, arrays, given):
    """Return the dtypes and the counts of the inputs. Lists of inputs that `given` does not count are equally long."""
    lists = [argument for argument in definition.input_arg if argument.number_attr or argument.type_list_attr]
    counts = [_count(argument, given) for argument in lists]
    spare = len(arrays) - (len(definition.input_arg) - len(lists)) - sum(filter(None, counts))
    attrs, rest = {}, list(arrays)
    for argument in definition.input_arg:
        count = _count(argument, given) if argument in lists else 1
        if count is None:
            count = spare // counts.count(None)
        dtypes, rest = [array.dtype for array in rest[:count]], rest[count:]
        if argument.number_attr:
            attrs[argument.number_attr] = count
        if argument.type_list_attr:
            attrs[argument.type_list_attr] = dtypes
        if argument.type_attr and dtypes:
            attrs.setdefault(argument.type_attr, dtypes[0])
    return attrs
