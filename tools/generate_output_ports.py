"""Regenerates the importer's table of the ops that have several output ports. It needs TensorFlow."""

import json
from pathlib import Path

from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session

TABLE = Path(__file__).parents[1] / "src/opgraph/importers/tensorflow/output_ports.json"


def placed_ports(op):
    """Past a port that is a list, the place of an output depends on the node."""
    for port in op.output_arg:
        yield port.name
        if port.number_attr or port.type_list_attr:
            return


ops = op_def_pb2.OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())).op
rows = sorted(f'"{op.name}": {json.dumps(list(placed_ports(op)))}' for op in ops if len(op.output_arg) > 1)
TABLE.write_text("{\n" + ",\n".join(rows) + "\n}\n")
