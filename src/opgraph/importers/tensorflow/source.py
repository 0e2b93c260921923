"""The nodes of a GraphDef or of one of its functions, with their edges checked."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from opgraph.errors import Error
from opgraph.importers.tensorflow import graphdef_pb2 as pb

MOST_OUTPUTS = 1 << 16
PLAIN_OPS = {f"Ref{op}": op for op in ("Identity", "Switch", "Merge", "Enter", "Exit", "NextIteration")}
SWITCHES = ("Switch", "_SwitchN")
FRAME_OPS = (*SWITCHES, "Merge", "Enter", "Exit")  # they become structure, and so have no translation


class Edge(NamedTuple):
    node: "SourceNode"
    output: int


@dataclass(eq=False, repr=False, slots=True)
class SourceNode:
    name: str
    op: str
    attrs: Mapping[str, pb.AttrValue]
    inputs: tuple[Edge, ...] = ()
    control: tuple["SourceNode", ...] = ()
    outputs_read: int = 0  # one more than the last output that an edge names
    fault: str = ""  # why its place in the graph's control flow makes it untranslatable

    @property
    def sources(self) -> list["SourceNode"]:
        return [*(edge.node for edge in self.inputs), *self.control]

    @property
    def is_constant(self) -> bool:
        """Whether an Enter gives its tensor to every turn of the loop."""
        return "is_constant" in self.attrs and self.attrs["is_constant"].b

    def edge(self, output: int) -> Edge:
        if output >= MOST_OUTPUTS:
            raise Error(f'an input names output {output} of the node "{self.name}", and no op has so many')
        self.outputs_read = max(self.outputs_read, output + 1)
        return Edge(self, output)


def link_nodes(
    definitions: Iterable[pb.NodeDef],
    nodes: dict[str, SourceNode],
    find: Callable[[str, Mapping[str, SourceNode], str], Edge],
) -> None:
    """Add the nodes to those given, by name."""
    added = []
    for definition in definitions:
        node = SourceNode(definition.name, PLAIN_OPS.get(definition.op, definition.op), definition.attr)
        if not node.name or node.name in nodes:
            problem = f'two nodes are named "{node.name}"' if node.name else f"a node ({node.op}) has no name"
            raise Error(f"{problem}. Export the graph again")
        nodes[node.name] = node
        added.append((node, list(definition.input)))
    for node, names in added:
        node.inputs = tuple(find(name, nodes, node.name) for name in names if not name.startswith("^"))
        node.control = tuple(find_node(name[1:], nodes, node.name) for name in names if name.startswith("^"))


def find_node(name: str, nodes: Mapping[str, SourceNode], reader: str) -> SourceNode:
    if name not in nodes:
        advice = "The file is truncated or was edited: export it again"
        raise Error(f'an input names no node: "{reader}" reads "{name}", which the graph lacks. {advice}')
    return nodes[name]


def find_edge(text: str, nodes: Mapping[str, SourceNode], reader: str) -> Edge:
    """Read "node" or "node:1"."""
    name, _, output = text.partition(":")
    if not (output.isascii() and output.isdecimal() and len(output) < 10):
        name, output = text, "0"
    return find_node(name, nodes, reader).edge(int(output))


def upstream(targets: Iterable[SourceNode]) -> list[SourceNode]:
    """Return the targets and all that they need, round loops too."""
    found = list(dict.fromkeys(targets))
    seen = set(found)
    for node in found:
        new = [source for source in dict.fromkeys(node.sources) if source not in seen]
        seen.update(new)
        found += new
    return found


def handed_on(edge: Edge) -> Edge | None:
    """Return the input of which an output is a plain copy, if it is one."""
    node = edge.node
    if node.op in SWITCHES or node.op == "NextIteration" or (node.op == "Enter" and node.is_constant):
        place = 0
    elif node.op in ("Identity", "IdentityN"):
        place = edge.output
    else:
        return None
    return node.inputs[place] if place < len(node.inputs) and not node.fault else None
