"""`opgraph convert`: saves a model in opgraph's own format."""

from collections.abc import Sequence
from pathlib import Path

import click

from opgraph.cli import options
from opgraph.cli.terminal import counted, note
from opgraph.errors import Error
from opgraph.graph.copying import copy_graph


@click.command()
@options.model_options
@click.argument("target", metavar="FILE", type=options.PATH)
@click.option("-o", "--output", "outputs", multiple=True, metavar="NAME", help="Keep only what these tensors need.")
def convert(model: options.Model, target: Path, outputs: Sequence[str]) -> None:
    """Save MODEL as one FILE, by custom *.opg, which every later release of opgraph opens.

    \b
      opgraph convert frozen.pb model.opg --shape input=N,224,224,3 --constant is_training=false
    """
    options.refuse_overwriting([target], model.files)
    if target.suffix.lower() in (".pb", ".pbtxt", ".onnx", ".tflite"):
        raise Error(f"convert writes only opgraph's own format, so {target} would be misnamed. End the name in .opg")
    graph = model.load()
    if outputs:
        graph = copy_graph(graph, outputs=[graph[name] for name in outputs])
    graph.save(target)
    note(f"Saved {target}: {counted(len(graph.nodes), 'node')}, {counted(target.stat().st_size, 'byte')}")
