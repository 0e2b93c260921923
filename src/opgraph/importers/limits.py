"""The error for a file that asks for too much."""

from opgraph.errors import Error
from opgraph.options import Limits


class LimitError(Error):
    """Unlike a fault in one node, it stops the whole import."""

    def __init__(self, problem: str, limits: Limits, limit: str) -> None:
        advice = f"Pass limits=opgraph.Limits({limit}=...) to allow more"
        super().__init__(f"{problem}, which is past the limit of {getattr(limits, limit):,}. {advice}")
