"""Writes boxes in Graphviz's language, and has `dot` lay them out."""

import html
import shutil
import subprocess
import textwrap
from collections.abc import Sequence

from opgraph.drawing.boxes import Box
from opgraph.drawing.text import printable
from opgraph.errors import Error

_FILLS = {"op": "#ffffff", "end": "#fff3c4", "control": "#e9ddf7", "fault": "#ffd2cc", "scope": "#dcebfa"}
_TELLING_OPS = ("cond", "while_loop", "conv", "deconv", "matmul")  # listed first
_MOST_OPS = 6
_LINE_LENGTH = 44
_MOST_LINES = 4


def to_dot(boxes: Sequence[Box]) -> str:
    numbers = {box: number for number, box in enumerate(boxes)}
    lines = [
        "digraph opgraph {",
        '  graph [ranksep=0.25, nodesep=0.3, pad=0.2, tooltip=" "]',
        '  node [shape=box, style="filled,rounded", fontname=Helvetica, fontsize=11, color="#66707a"]',
        '  edge [fontname=Helvetica, fontsize=9, color="#66707a", fontcolor="#3c4650", arrowsize=0.6]',
    ]
    for box, number in numbers.items():
        lines.append(f'  n{number} [label=<{_label(box)}>, fillcolor="{_FILLS[box.kind]}"]')
        for source, label in box.arrows:
            text = f" [label=<  {_text(label)} >]" if label else ""
            lines.append(f"  n{numbers[source]} -> n{number}{text}")
    return "\n".join([*lines, "}", ""])


def can_render() -> bool:
    return shutil.which("dot") is not None


def render(dot: str, format_: str) -> bytes:
    if not can_render():
        advice = "Install Graphviz (apt install graphviz, or brew install graphviz), or save to a .dot file"
        raise Error(f"{format_.upper()} needs the program `dot`, which is not on the PATH. {advice}")
    finished = subprocess.run(["dot", f"-T{format_}"], input=dot.encode(), capture_output=True, check=False)
    if finished.returncode:
        raise Error(f"dot failed: {finished.stderr.decode(errors='replace').strip()}")
    return finished.stdout


def _label(box: Box) -> str:
    counts = sorted(box.ops.most_common(), key=lambda pair: pair[0] not in _TELLING_OPS)
    ops = [f"{count}\u00a0{op}" if count > 1 else op for op, count in counts[:_MOST_OPS]]
    parts = [f"<b>{_text(box.name)}</b>", _text(", ".join([*ops, "..."] if len(box.ops) > _MOST_OPS else ops))]
    if box.note:
        parts.append(f'<font color="#56606a"><i>{_text(box.note)}</i></font>')
    return "<br/>".join(parts)


def _text(text: str) -> str:
    """Graphviz reads markup in a label, and also backslashes, as in \\N for the node's number."""
    lines = textwrap.wrap(printable(text), _LINE_LENGTH, max_lines=_MOST_LINES, placeholder="...") or [" "]
    return "<br/>".join(html.escape(line).replace("\\", "\\\\") for line in lines)
