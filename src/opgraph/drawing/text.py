"""Names as people see them."""

from opgraph.graph.value import Value


def printable(text: str) -> str:
    """Write out the characters that a terminal would obey, or that XML cannot hold, as Python escapes them."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def short_name(value: Value) -> str:
    return value.name.removesuffix(":0")
