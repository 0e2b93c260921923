"""A graph whose tensors have the names that a file gives them."""

from opgraph.graph.graph import Graph
from opgraph.graph.value import Value


class ImportedGraph(Graph):
    def rename(self, value: Value, name: str) -> None:
        self._values.pop(value.name, None)
        value.name = name
        self._values[name] = value
