"""Decodes WAV files."""

import io
import wave

import numpy as np

from opgraph.dtypes import FLOAT32, INT32, Array
from opgraph.errors import Error


def decode_wav(data: Array, *, length: int | None, channels: int | None) -> tuple[Array, Array]:
    contents = data.item()
    try:
        with wave.open(io.BytesIO(contents)) as file:
            header, frames = file.getparams(), file.readframes(file.getnframes())
    except (wave.Error, EOFError, RuntimeError) as error:
        raise Error(f"the data, which starts with {contents[:12]!r}, is no WAV file of PCM samples: {error}") from None
    if header.sampwidth != 2:
        raise Error(f"the WAV file has samples of {8 * header.sampwidth} bits. Convert it to 16")
    if len(frames) < 2 * header.nframes * header.nchannels:
        raise Error(f"the WAV file ends before the last of its {header.nframes:,} samples")
    own = np.frombuffer(frames, np.int16).reshape(header.nframes, header.nchannels)[:length]
    samples = np.zeros((len(own) if length is None else length, channels or header.nchannels), FLOAT32)
    samples[: len(own)] = own[:, np.minimum(np.arange(samples.shape[1]), header.nchannels - 1)]
    return samples / 2**15, np.array(header.framerate).astype(INT32)
