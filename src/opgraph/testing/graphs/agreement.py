"""Draws random graphs, and checks that optimised, exact, unoptimised and reference runs of each agree."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from hypothesis import strategies as st

from opgraph.dtypes import FLOAT32, FLOAT64, Array
from opgraph.graph.graph import Graph
from opgraph.graph.value import Node, Value
from opgraph.registry.attributes import LAYOUTS
from opgraph.runtime.session import Session
from opgraph.testing.calls.tape import Tape
from opgraph.testing.comparison import difference
from opgraph.testing.graphs.data import HARSH_DATA
from opgraph.testing.graphs.layers import LAYERS
from opgraph.testing.graphs.margins import excess, expected_with_margins
from opgraph.testing.graphs.pointwise import POINTWISE
from opgraph.testing.graphs.site import CHANNELS, Site
from opgraph.testing.graphs.structure import CONTROL_FLOW, STRUCTURES
from opgraph.testing.graphs.transformers import TRANSFORMERS
from opgraph.testing.properties import Fault

MOST_NODES = 30  # besides inputs and constants
_MOST_ELEMENTS = 200_000
_PICKS = 48  # for each motif
_TOLERANCES = {FLOAT32: 1e-4, FLOAT64: 1e-10}  # rounding adds up over the layers
_LENGTHS = (1, 2, 4, 5, 6, 7, 8, 9, 12, 14, 19)
_SWITCHES: Sequence[dict[str, Any]] = ({"optimize": True}, {"exact": True}, {"optimize": False})


@dataclass(frozen=True, repr=False)
class RandomGraph:
    recipe: tuple[bytes, ...]
    graph: Graph
    feeds: dict[Value, Array]
    harsh: str | None = None  # a name in HARSH_DATA

    def __repr__(self) -> str:
        recipe = ", ".join(f"bytes.fromhex({tape.rstrip(bytes(1)).hex()!r})" for tape in self.recipe)
        return "\n".join([f"check_graph(build_graph([{recipe}], {self.harsh!r}))", *_listing(self.graph, "  # ")])


def random_graphs(harsh: str | None = None) -> st.SearchStrategy[RandomGraph]:
    """Return a strategy for valid graphs with their feeds. They shrink by losing motifs, and then details."""
    tapes = st.binary(min_size=_PICKS, max_size=_PICKS)
    return st.lists(tapes, min_size=2, max_size=5 if harsh else 12).map(partial(build_graph, harsh=harsh))


def build_graph(recipe: Sequence[bytes], harsh: str | None = None) -> RandomGraph:
    """Make the input from the first tape, and one motif from each of as many others as fit.

    Harsh data goes straight into a layer, in a picture that is large enough for the faster methods.
    """
    pick = Tape(recipe[0]).pick
    site = Site(pick(LAYOUTS[::-1]), pick(["float32"] * 7 + ["float64"]), is_whole=harsh == "whole_numbers")
    x = _harsh_input(site, pick, harsh) if harsh else _ordinary_input(site, pick)
    motifs = (*POINTWISE, *LAYERS, *STRUCTURES, *(() if harsh else (*CONTROL_FLOW, *TRANSFORMERS)))
    fetched = []
    for count, content in enumerate(recipe[1:], 1):
        site.tape = Tape(content)
        # Going back to an earlier picture shares it, and leaves the latest one to be fetched.
        back, also_fetched = (site.pick(*[None] * 8, 1, 2, 3, 5) for _ in range(2))
        if back is not None:
            fetched.append(x)
            x = site.pictures()[: back + 1][-1]
        x = site.pick(*(LAYERS if harsh and count == 1 else motifs))(site, x)
        fetched += site.pictures()[also_fetched : also_fetched + 1] if also_fetched else []
        if len(list(computing_nodes(site.graph))) > MOST_NODES or math.prod(x.type.sizes[1:]) > _MOST_ELEMENTS:
            return build_graph(recipe[:count], harsh)
    site.graph.outputs = [x, *fetched]
    return RandomGraph(tuple(recipe), site.graph, site.feeds, harsh)


def graph_of_motif(motif: Callable[[Site, Value], Value], picks: bytes) -> RandomGraph:
    """Return a graph of one motif, however many nodes that has."""
    tape = Tape(picks)
    site = Site(tape.pick(LAYOUTS), "float32")
    x = _ordinary_input(site, tape.pick)
    site.tape = tape
    site.graph.outputs = [motif(site, x)]
    return RandomGraph((picks,), site.graph, site.feeds)


def _ordinary_input(site: Site, pick: Callable[[Sequence[Any]], Any]) -> Value:
    rank, batch, channels = pick((2, 2, 2, 2, 2, 2, 1, 3)), pick((1, 1, 2, 3)), pick(CHANNELS)
    lengths = [pick(_LENGTHS[: 5 if rank == 3 else None]) for _ in range(rank)]
    sizes = [*lengths, channels] if site.layout == "channels_last" else [channels, *lengths]
    return site.fed(site.numbers([batch, *sizes], -2, 2), [pick((batch, "N")), *sizes])


def _harsh_input(site: Site, pick: Callable[[Sequence[Any]], Any], harsh: str) -> Value:
    lengths = [pick(_LENGTHS[-4:]) for _ in range(pick((2, 2, 2, 2, 1)))]
    random = np.random.default_rng(pick(range(256)))
    picture = HARSH_DATA[harsh](random.uniform(-2, 2, (pick((1, 1, 2)), *lengths, pick(CHANNELS[2:]))), random)
    return site.fed((picture if site.layout == "channels_last" else np.moveaxis(picture, -1, 1)).astype(site.dtype))


def check_graph(example: RandomGraph, devices: Sequence[str] = ("cpu",)) -> None:
    """Raise a Fault unless each device, with and without rewrites, gives what a plain reference run gives."""
    graph, feeds = example.graph, example.feeds
    before = [array.tobytes() for array in feeds.values()]
    judges = _judges(example)
    for device, switches in [("reference", _SWITCHES[0]), *product(devices, _SWITCHES)]:
        session = Session(graph, list(feeds), device=device, **switches)
        way = f"on {device} with " + ", ".join(f"{name}={state}" for name, state in switches.items())
        # The second run finds the arena as the first one left it.
        for results in session.run(feeds), session.run(feeds):
            for value, got, judge in zip(graph.outputs, results, judges, strict=True):
                if found := judge(got):
                    raise Fault(f"{way}, {value.name} is {found}\n{session.explain()}")
        if [array.tobytes() for array in feeds.values()] != before:
            raise Fault(f"{way}, a feed is changed")


def _judges(example: RandomGraph) -> list[Callable[[Array], str | None]]:
    """Return for each output what tells its fault. In harsh data, the largest element says nothing of the others."""
    graph, feeds = example.graph, example.feeds
    if example.harsh:
        return [partial(excess, expected=y, margin=margin) for y, margin in expected_with_margins(graph, feeds)]
    results = Session(graph, list(feeds), device="reference", optimize=False).run(feeds)
    return [partial(difference, expected=y, tolerance=_TOLERANCES[y.dtype]) for y in results]


def computing_nodes(graph: Graph) -> Iterator[Node]:
    for node in graph.nodes:
        if node.operands:
            yield node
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
