"""Scores a folder of pictures on a Dask cluster. The session is pickled once for each worker, which keeps its plans."""

import argparse
from pathlib import Path

import numpy as np
from dask.distributed import Client
from drawn_shapes import NAMES, SIDE
from PIL import Image, ImageOps

import opgraph as og


def score(path: Path, session: og.Session) -> tuple[int, float] | str:
    """Return the likeliest class and its probability, or why the picture has none."""
    try:
        with Image.open(path) as picture:
            pixels = np.asarray(ImageOps.exif_transpose(picture).convert("L").resize((SIDE, SIDE)), np.float32)
    except OSError as error:
        return f"cannot be read: {error}"
    (probabilities,) = session.run({"image": pixels.reshape(1, SIDE, SIDE, 1) / 255})
    return int(probabilities.argmax()), float(probabilities.max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of JPEG and PNG files, which every worker can read")
    parser.add_argument("--scheduler", help="the address of a cluster; by default, two workers start on this machine")
    args = parser.parse_args()
    paths = sorted(
        path.absolute() for path in args.folder.glob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png")
    )
    if not paths:
        parser.error(f"there are no pictures in {args.folder}")

    # Dask fills the cores with workers, so each session takes one thread.
    session = og.Session(og.load(Path(__file__).with_name("shapes_cnn.pb")), threads=1)
    local = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(args.scheduler) if args.scheduler else Client(**local) as client:
        on_each_worker = client.scatter(session, broadcast=True, hash=False)
        results = client.gather(client.map(score, paths, session=on_each_worker))
    for path, result in zip(paths, results, strict=True):
        print(f"{path.name}: {result if isinstance(result, str) else f'{NAMES[result[0]]} ({result[1]:.1%})'}")


if __name__ == "__main__":
    main()
