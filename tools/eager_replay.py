"""Runs a frozen graph op by op in TensorFlow's eager mode, since TensorFlow cannot differentiate an imported loop.

It takes loops that hold no branch and no other loop.
"""

import inspect

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

# A TensorArray is a dict here, which takes the place of its flow.
_ARRAY_OPS = {
    "TensorArrayV3": lambda size: [None, {}],
    "TensorArrayScatterV3": lambda _, places, x, rows: [rows | dict(zip(places.numpy(), tf.unstack(x), strict=True))],
    "TensorArrayWriteV3": lambda _, place, x, rows: [rows | {int(place): x}],
    "TensorArrayReadV3": lambda _, place, rows: [rows[int(place)]],
    "TensorArrayGatherV3": lambda _, places, rows: [tf.stack([rows[place] for place in places.numpy()])],
    "TensorArraySizeV3": lambda _, rows: [tf.constant(len(rows))],
}


class Replay:
    def __init__(self, graph_def, given):
        """`given` holds the first output of some nodes, by their names."""
        self._nodes = {node.name: node for node in graph_def.node}
        self._results = {(name, None): [tensor] for name, tensor in given.items()}

    def tensor(self, name, turn=None):
        node, _, place = name.partition(":")
        if (node, turn) not in self._results:
            self._results[node, turn] = self._run(self._nodes[node], turn)
        return self._results[node, turn][int(place or 0)]

    def _run(self, node, turn):
        names = [name for name in node.input if not name.startswith("^")]
        if node.op == "Const":
            return [tf.constant(tf.make_ndarray(node.attr["value"].tensor)) if turn is None else self.tensor(node.name)]
        if node.op == "Enter":
            return [self.tensor(names[0])]
        if node.op == "Merge":
            return [self.tensor(names[1], turn - 1) if turn else self.tensor(names[0], 0)]
        if node.op in ("Switch", "NextIteration", "LoopCond", "Identity"):
            return [self.tensor(names[0], turn)] * 2
        if node.op == "Exit":
            (state, goes_on, *_), turn = self._nodes[names[0]].input, 0
            while self.tensor(goes_on, turn):
                self.tensor(state, turn := turn + 1)  # turn by turn, which keeps the recursion shallow
            return [self.tensor(state, turn)]
        inputs = [self.tensor(name, turn) for name in names]
        return _ARRAY_OPS[node.op](*inputs) if node.op in _ARRAY_OPS else _called(node, inputs)


def _called(node, inputs):
    declared, function, arguments = op_def_registry.get(node.op), getattr(tf.raw_ops, node.op), {}
    for port, name in zip(declared.input_arg, inspect.signature(function).parameters, strict=False):
        count = node.attr[port.number_attr].i if port.number_attr else 0
        arguments[name] = [inputs.pop(0) for _ in range(count)] if count else inputs.pop(0)
    inferred = {name for port in declared.input_arg for name in (port.type_attr, port.number_attr)}
    for attr in declared.attr:
        if attr.name in node.attr and attr.name not in inferred:
            value = getattr(node.attr[attr.name], node.attr[attr.name].WhichOneof("value"))
            name = "axis" if attr.name == "squeeze_dims" else attr.name
            arguments[name] = list(value.i) if attr.type == "list(int)" else value
    results = function(**arguments)
    return list(results) if isinstance(results, list | tuple) else [results]
