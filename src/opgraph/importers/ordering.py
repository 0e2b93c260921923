"""Puts a file's nodes, or its functions, in an order in which they can be translated."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from opgraph.errors import Error

Item = TypeVar("Item")


class CycleError(Error):
    def __init__(self, members: list[object]) -> None:
        self.members = members
        names = [f'"{getattr(member, "name", member)}"' for member in members]
        shown = " -> ".join([*names[:8], *(["..."] if len(names) > 8 else []), names[0]])
        super().__init__(f"the graph has a cycle that is not a while loop: {shown}. Export the graph again")


def sources_first(targets: Iterable[Item], sources: Callable[[Item], Iterable[Item]]) -> list[Item]:
    """Return the targets and all that they need, each after its sources."""
    order: list[Item] = []
    is_done: dict[Item, bool] = {}
    for target in targets:
        if target in is_done:
            continue
        is_done[target] = False
        path = [(target, iter(sources(target)))]
        while path:
            for source in path[-1][1]:
                if source not in is_done:
                    is_done[source] = False
                    path.append((source, iter(sources(source))))
                    break
                if not is_done[source]:
                    items: list[object] = [item for item, _ in path]
                    raise CycleError(items[items.index(source) :][::-1])
            else:
                item, _ = path.pop()
                is_done[item] = True
                order.append(item)
    return order
