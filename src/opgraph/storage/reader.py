"""Loads a saved graph."""

import json
from pathlib import Path

from opgraph.errors import Error
from opgraph.graph.graph import Graph
from opgraph.options import Limits
from opgraph.storage.container import read_tensors
from opgraph.storage.decoding import Decoder
from opgraph.storage.writer import DOCUMENT_KEY

# What Python raises when JSON of any other form is read as a header or a graph.
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def read_graph(path: Path, limits: Limits) -> Graph:
    try:
        tensors = read_tensors(path)
        return Decoder(tensors, limits).graph(json.loads(tensors[DOCUMENT_KEY].tobytes()))
    except Error as error:
        raise Error(f"cannot load {path}: {error}") from error
    except OSError as error:
        raise Error(f"cannot load {path}: {error.strerror or error}") from error
    except _MALFORMED as error:
        detail = str(error) if type(error) is ValueError else f"it is malformed ({type(error).__name__}: {error})"
        raise Error(f"the file {path} is damaged: {detail[:300]}. Copy or save it again") from error
