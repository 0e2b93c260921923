"""Names as people see them."""

import unicodedata

from opgraph.dtypes import name_of
from opgraph.graph.roles import OUTPUT_MARK
from opgraph.graph.value import Value
from opgraph.shape_inference.tensor_type import TensorType


def printable(text: str) -> str:
    """Write out the characters that a terminal would obey, or that XML cannot hold, as Python escapes them."""
    return "".join(each if each.isprintable() or _is_spacing(each) else ascii(each)[1:-1] for each in text)


def _is_spacing(character: str) -> bool:
    """Ordinary names hold wide and narrow spaces, and the joiners of Persian, Indic scripts and emoji."""
    return unicodedata.category(character) == "Zs" or character in "\u200c\u200d"


def short_name(value: Value) -> str:
    return value.name.removesuffix(":0").removesuffix(OUTPUT_MARK)


def shown_sizes(type_: TensorType) -> list[int | str | None] | None:
    """Return the shape, with None for each size that no named size explains."""
    if type_.shape is None:
        return None
    return [size if isinstance(size, int) else None if "?" in size.text else size.text for size in type_.shape]


def shown_type(type_: TensorType) -> str:
    sizes = shown_sizes(type_)
    text = "..." if sizes is None else ", ".join("?" if size is None else str(size) for size in sizes)
    return f"{'list of ' * type_.is_list}{name_of(type_.dtype)}[{text}]"
