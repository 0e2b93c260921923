"""Which files a path means. A model with variables has several, and users give any of them, or their folder."""

import contextlib
import re
from pathlib import Path, PurePosixPath

from google.protobuf import text_format

from opgraph.errors import Error
from opgraph.importers.tensorflow.files import FileError, opened
from opgraph.importers.tensorflow.saved_model.saved_model_pb2 import CheckpointState

_NAMES = ("saved_model.pb", "saved_model.pbtxt")
_CHECKPOINT_SUFFIX = re.compile(r"\.(meta|index|data-\d{5}-of-\d{5})$")
_NO_GRAPH = (
    "is a checkpoint with no .meta file, so it holds weights and no graph. "
    'Where the model is built, export a SavedModel with model.export("folder") or tf.saved_model.save(model, "folder")'
)


def graph_file(path: Path) -> Path:
    """Return the file that holds the graph, which for most paths is the path itself."""
    if path.is_dir():
        return _in_folder(path)
    if path.name == "checkpoint" and (prefix := _latest(path)):
        return _meta_file(prefix)
    prefix = checkpoint_prefix(path)
    is_part = path.is_file() if prefix != path else not path.exists() and Path(f"{path}.index").exists()
    return _meta_file(prefix) if is_part and path.suffix != ".meta" else path


def checkpoint_prefix(path: Path) -> Path:
    """Return what the names of a checkpoint's files begin with, given any of them or their folder."""
    state = path / "checkpoint" if path.is_dir() else path
    if state.name == "checkpoint" and (prefix := _latest(state)):
        return prefix
    return Path(_CHECKPOINT_SUFFIX.sub("", str(graph_file(path) if path.is_dir() else path)))


def _in_folder(folder: Path) -> Path:
    for name in _NAMES:
        if (folder / name).exists() or (folder / name).is_symlink():
            return folder / name
    if prefix := _latest(folder / "checkpoint"):
        return _meta_file(prefix)
    if len(found := sorted(folder.glob("*.meta"))) == 1:
        return found[0]
    found += sorted(file.parent for name in _NAMES for file in folder.glob(f"*/{name}"))
    advice = f"Give one of: {', '.join(map(str, found[-10:]))}" if found else "Give a model's file or folder"
    raise Error(f"the directory {folder} has no saved_model.pb, and no checkpoint of its own. {advice}")


def _latest(state_file: Path) -> Path | None:
    """The file may hold a path on its author's machine, so only the last part is used."""
    if not state_file.is_file():
        return None
    with opened(state_file) as file, contextlib.suppress(text_format.ParseError, ValueError):
        state = text_format.Parse(file.read(1 << 20), CheckpointState(), allow_unknown_field=True)
        if name := PurePosixPath(state.model_checkpoint_path.replace("\\", "/")).name:
            return state_file.parent / name
    return None


def _meta_file(prefix: Path) -> Path:
    """A training script often writes the graph with its first checkpoint alone."""
    own, every = Path(f"{prefix}.meta"), list(prefix.parent.glob("*.meta"))
    if own not in every and len(every) != 1:
        raise FileError(prefix, _NO_GRAPH)
    return own if own in every else every[0]
