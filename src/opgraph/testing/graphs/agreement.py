"""Draws random graphs, and checks that optimised, unoptimised and reference runs of each agree."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hypothesis import strategies as st

from opgraph.dtypes import FLOAT32, FLOAT64, Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.registry.attributes import LAYOUTS
from opgraph.runtime.session import Session
from opgraph.testing.comparison import difference
from opgraph.testing.graphs.layers import LAYERS
from opgraph.testing.graphs.pointwise import POINTWISE
from opgraph.testing.graphs.site import CHANNELS, Site
from opgraph.testing.graphs.structure import STRUCTURES
from opgraph.testing.properties import Fault
from opgraph.testing.tape import Tape

MOST_NODES = 30  # besides inputs and constants
_MOST_ELEMENTS = 200_000
_PICKS = 48  # for each motif
_TOLERANCES = {FLOAT32: 1e-4, FLOAT64: 1e-10}  # rounding adds up over the layers
_LENGTHS = (1, 2, 4, 5, 6, 7, 8, 9, 12, 14, 19)


@dataclass(frozen=True, repr=False)
class RandomGraph:
    recipe: tuple[bytes, ...]
    graph: Graph
    feeds: dict[Value, Array]

    def __repr__(self) -> str:
        recipe = ", ".join(f"bytes.fromhex({tape.rstrip(bytes(1)).hex()!r})" for tape in self.recipe)
        return "\n".join([f"check_graph(build_graph([{recipe}]))", *_listing(self.graph, "  # ")])


def random_graphs() -> st.SearchStrategy[RandomGraph]:
    """Return a strategy for valid graphs with their feeds. They shrink by losing motifs, and then details."""
    tapes = st.binary(min_size=_PICKS, max_size=_PICKS)
    return st.lists(tapes, min_size=2, max_size=12).map(build_graph)


def build_graph(recipe: Sequence[bytes]) -> RandomGraph:
    """Make the input from the first tape, and one motif from each of as many others as fit."""
    pick = Tape(recipe[0]).pick
    site = Site(pick(LAYOUTS[::-1]), pick(["float32"] * 7 + ["float64"]))
    rank, batch, channels = pick((2, 2, 2, 2, 2, 2, 1, 3)), pick((1, 1, 2, 3)), pick(CHANNELS)
    lengths = [pick(_LENGTHS[: 5 if rank == 3 else None]) for _ in range(rank)]
    sizes = [*lengths, channels] if site.layout == "channels_last" else [channels, *lengths]
    x = site.fed(site.numbers([batch, *sizes], -2, 2), [pick((batch, "N")), *sizes])
    fetched = []
    for count, content in enumerate(recipe[1:], 1):
        site.tape = Tape(content)
        # Going back to an earlier picture shares it, and leaves the latest one to be fetched.
        back, also_fetched = (site.pick(*[None] * 8, 1, 2, 3, 5) for _ in range(2))
        if back is not None:
            fetched.append(x)
            x = site.pictures()[: back + 1][-1]
        x = site.pick(*POINTWISE, *LAYERS, *STRUCTURES)(site, x)
        fetched += site.pictures()[also_fetched : also_fetched + 1] if also_fetched else []
        if len(list(computing_nodes(site.graph))) > MOST_NODES or math.prod(x.type.sizes[1:]) > _MOST_ELEMENTS:
            return build_graph(recipe[:count])
    site.graph.outputs = [x, *fetched]
    return RandomGraph(tuple(recipe), site.graph, site.feeds)


def check_graph(example: RandomGraph, devices: Sequence[str] = ("cpu",)) -> None:
    """Raise a Fault unless each device, with and without rewrites, gives what a plain reference run gives."""
    graph, feeds = example.graph, example.feeds
    before = [array.tobytes() for array in feeds.values()]
    expected = Session(graph, list(feeds), device="reference", optimize=False).run(feeds)
    for device, optimize in [("reference", True), *((device, flag) for device in devices for flag in (True, False))]:
        session = Session(graph, list(feeds), device=device, optimize=optimize)
        # The second run finds the arena as the first one left it.
        for results in session.run(feeds), session.run(feeds):
            for value, got, wanted in zip(graph.outputs, results, expected, strict=True):
                if found := difference(got, wanted, _TOLERANCES[wanted.dtype]):
                    raise Fault(f"on {device} with optimize={optimize}, {value.name} is {found}\n{session.explain()}")
        if [array.tobytes() for array in feeds.values()] != before:
            raise Fault(f"on {device} with optimize={optimize}, a feed is changed")


def computing_nodes(graph: Graph) -> Iterator[Node]:
    for node in graph.nodes:
        yield from [node] * bool(node.operands)
        for subgraph in node.subgraphs:
            yield from computing_nodes(subgraph)


def _listing(graph: Graph, margin: str) -> Iterator[str]:
    for node in graph.nodes:
        attrs = [f"{key}={value}" for key, value in node.attrs.items() if isinstance(value, int | float | str | tuple)]
        arguments = ", ".join([*(value.name for value in node.operands), *attrs])
        yield f"{margin}{node.outputs[0].name} = {node.op.name}({arguments}) -> {node.outputs[0].type}"
        for subgraph in node.subgraphs:
            yield from _listing(subgraph, f"{margin}    ")
    yield f"{margin}return {', '.join(value.name for value in graph.outputs)}"
