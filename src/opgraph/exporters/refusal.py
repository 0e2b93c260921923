"""The error for a graph that a format cannot say."""

from opgraph.errors import Error


class ExportRefusedError(Error):
    """The graph is sound, but holds nodes that the format has no words for."""
