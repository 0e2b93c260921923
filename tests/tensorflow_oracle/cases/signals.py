"""Complex numbers, Fourier transforms, sound, and the decoders of sequences."""

import io
import wave

import numpy as np

from tensorflow_oracle.drawing import COMPLEX, STRING, WIDE_FLOATS, case

_ENDINGS = {"": 1, "2D": 2, "3D": 3}


def _types(d):
    place = d.int(0, 1)
    return WIDE_FLOATS[place], COMPLEX[place]


@case("Complex")
def from_parts(d):
    part, whole = _types(d)
    return d.call(*(d.array(shape, part, special=True) for shape in d.broadcasting()), Tout=whole)


@case("Real", "Imag", "ComplexAbs", "Angle", "Conj")
def of_one(d):
    part, whole = _types(d)
    z = np.asarray(d.array(d.shape(), whole) * d.choice([1, 1, 0, 1e30]), whole)
    return d.call(z, Tout=None if d.op == "Conj" else part)


@case(*(f"{start}FFT{end}" for start in ("", "I") for end in _ENDINGS))
def fft(d):
    rank = _ENDINGS[d.op.partition("FFT")[2]]
    return d.call(d.array((*d.shape(0, 1), *d.shape(rank, rank, least=1, most=6)), d.choice(COMPLEX)))


@case(*(f"{start}RFFT{end}" for start in ("", "I") for end in _ENDINGS))
def rfft(d):
    rank, (part, whole) = _ENDINGS[d.op.partition("FFT")[2]], _types(d)
    lengths = d.shape(rank, rank, least=1, most=7)
    sizes = [*lengths[:-1], lengths[-1] // 2 + 1] if d.op.startswith("I") else lengths
    x = d.array((*d.shape(0, 1), *(size + d.choice([0, 0, 2]) for size in sizes)), whole if d.op[0] == "I" else part)
    return d.call(x, [length + 4 * d.chance(0.05) for length in lengths], Treal=part, Tcomplex=whole)


def wav(samples, rate, width=2):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((samples.shape[1], width, rate, 0, "NONE", ""))
        sound.writeframes(samples.astype(f"<i{width}").tobytes())
    return file.getvalue()


@case("DecodeWav")
def decode_wav(d):
    samples = d.rng.integers(-(2**15), 2**15, (d.size(1, 9), d.int(1, 3)))
    data = wav(samples, d.choice([8000, 44100]), 1 if d.chance(0.1) else 2)[: -3 if d.chance(0.1) else None]
    return d.call(
        np.array(data, STRING), desired_channels=d.choice([None, 1, 2, 4]), desired_samples=d.choice([None, 3, 12])
    )


@case("AudioSpectrogram")
def spectrogram(d):
    samples = d.uniform((d.int(1, 40), d.int(1, 2)), "float32", -1, 1)
    return d.call(samples, window_size=d.choice([2, 5, 8, 12]), stride=d.int(1, 14), magnitude_squared=d.flag())


@case("Mfcc")
def mfcc(d):
    power = d.uniform((d.int(1, 2), d.int(1, 3), d.choice([17, 33, 65])), "float32", 0, d.choice([1, 100]))
    attrs = {"lower_frequency_limit": d.choice([None, 0.0, 300.0]), "upper_frequency_limit": d.choice([None, 3500.0])}
    attrs |= d.choice([{}, {"filterbank_channel_count": 6, "dct_coefficient_count": d.int(1, 6)}])
    return d.call(power, np.array(d.choice([8000, 16000, 22050]), "int32"), **attrs)


@case("CTCGreedyDecoder", "CTCBeamSearchDecoder")
def ctc(d):
    steps, batch, classes = d.int(1, 9), d.int(1, 3), d.int(2, 5)
    # TensorFlow's beam search adds probabilities in float32, whatever their dtype.
    logits = d.uniform((steps, batch, classes), d.choice(WIDE_FLOATS) if "Greedy" in d.op else "float32", -3, 3)
    lengths = d.positions(batch, steps + 1 + d.chance(0.1), "int32")
    if "Greedy" in d.op:
        return d.call(logits, lengths, merge_repeated=d.flag(), blank_index=d.choice([None, 0, 1, -2]))
    return d.call(
        logits,
        np.maximum(lengths, 1),
        beam_width=d.choice([2, 3, 10, 100]),
        top_paths=d.int(1, 2),
        merge_repeated=d.flag(),
    )
