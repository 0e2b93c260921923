"""Finds the TensorArrays that a list cannot stand for."""

from opgraph.importers.tensorflow.contexts import Contexts

_WRITES = ("TensorArrayWriteV3", "TensorArrayScatterV3", "TensorArraySplitV3")


def refuse_writes_outside_flow(contexts: Contexts) -> None:
    """In TensorFlow a read also sees a write that only a control edge orders, which its flow does not carry."""
    for node in contexts.order:
        for write in node.control:
            if write.op in _WRITES and write.inputs and (not write.outputs_read or node.op.startswith("TensorArray")):
                array = contexts.origin(write.inputs[0]).node
                array.fault = (
                    f'only a control edge, and not the flow, leads from its write "{write.name}" to "{node.name}"'
                )
