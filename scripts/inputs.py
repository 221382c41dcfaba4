"""Inputs that follow from a case by integer arithmetic, which tests/compat/inputs.rs repeats."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Shape = tuple[int, int, int]

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TABLE_SHAPE = (30522, 384)
TABLE_WIDTHS = (384, 100, 13)


class Format(NamedTuple):
    """A floating-point type, by the widths of its fields."""

    name: str
    exponent: int
    fraction: int

    @property
    def size(self) -> int:
        return (1 + self.exponent + self.fraction) // 8

    @property
    def infinity(self) -> int:
        return ((1 << self.exponent) - 1) << self.fraction

    @property
    def nan(self) -> int:
        return self.infinity | 1 << (self.fraction - 1)

    @property
    def sign(self) -> int:
        return 1 << (self.exponent + self.fraction)


F32, F64 = Format("f32", 8, 23), Format("f64", 11, 52)
BF16, F16 = Format("bf16", 8, 7), Format("f16", 5, 10)


class Case(NamedTuple):
    """One input, and the number of threads that reduce it."""

    format: Format
    kind: str
    shape: Shape
    threads: int

    def __str__(self) -> str:
        return " ".join(
            map(str, [self.format.name, self.kind, *self.shape, self.threads])
        )


def mix(x: Words) -> Words:
    """The output function of SplitMix64."""
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


def random_words(seed: int, count: int) -> Words:
    steps = np.arange(1, count + 1, dtype=np.uint64)
    return mix(steps * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed))


@functools.lru_cache(maxsize=2)
def generate(form: Format, kind: str, shape: Shape) -> NDArray[Any]:
    """The bits of an input, as unsigned integers."""
    outer, axis, inner = shape
    if kind == "table":
        return np.ascontiguousarray(table()[:, : axis if inner == 1 else inner]).view(
            "u4"
        )
    words = random_words(outer << 44 | inner << 28 | axis, math.prod(shape))
    if kind in ("tie", "square_tie"):
        return on_a_tie(form, words.reshape(shape), 1 if kind == "tie" else 2)

    bias = (1 << (form.exponent - 1)) - 1
    lowest, binades = {
        "wide": (bias - 14, 20),
        "cancelling": (bias - 14, 20),
        "tiny": (bias // 2 - 6, 8),
        "subnormal": (0, 2),
        "huge": (2 * bias - 3, 4),
        "steep": (bias + 2, 8),
    }.get(kind, (bias - 3, 4))
    pick = words >> np.uint64(1) & np.uint64(0x7FF)
    exponent = pick % np.uint64(binades) + np.uint64(lowest)
    bits: Words = exponent << np.uint64(form.fraction) | words >> np.uint64(
        64 - form.fraction
    )
    if kind != "positive":
        bits |= (words & np.uint64(1)) * np.uint64(form.sign)

    if kind == "cancelling":
        cube, half = bits.reshape(shape), axis // 2
        cube[:, axis - half :] = cube[:, :half][:, ::-1] ^ np.uint64(form.sign)
    elif kind == "zeros":
        bits[:] = form.sign
    elif kind == "nan":
        bits[pick < 64] = form.nan
    elif kind == "masked":
        bits[pick < 512] = form.infinity | form.sign
    elif kind == "constant":
        bits[:] = bits[:1]
    elif kind in ("near_one", "offset"):
        centre = (bias + (10 if kind == "offset" else 0)) << form.fraction
        steps = words >> np.uint64(64 - form.fraction + 4)
        bits = steps + np.uint64(centre - (1 << form.fraction) // 24)
    elif kind == "infinities":
        for at, sign in zip(range(len(bits) // 3, len(bits)), (0, form.sign)):
            bits[at] = form.infinity | sign
    return bits.astype(f"u{form.size}")


def on_a_tie(form: Format, words: Words, power: int) -> NDArray[Any]:
    """Positive 16-bit values whose L1 or L2 norms lie halfway between two 16-bit values.

    The way that such a norm is rounded shows the last bits of the f32 sum behind it. Values are
    built as multiples of 2^-24, and the first four of each result close the gap to the tie.
    """
    outer, axis, inner = words.shape
    precision = form.fraction + 1
    root = math.isqrt if power == 2 else int

    def spare_bits(value: int) -> int:
        return max(value.bit_length() - precision, 0)

    width = (38 - axis.bit_length()) // power
    values = (
        words
        >> np.uint64(64 - width)
        >> (words & np.uint64(0xFF)) % np.uint64(24 // power)
    )
    spare = np.maximum(np.frexp(values.astype(np.float64))[1] - precision, 0).astype(
        np.uint64
    )
    values = values >> spare << spare
    totals = (values[:, 4:] ** np.uint64(power)).sum(axis=1)
    for o, i in itertools.product(range(outer), range(inner)):
        total = int(totals[o, i])
        shift = spare_bits(root(total))
        tie = ((root(total) >> shift) + 1 << shift) + (1 << shift) // 2
        gap = tie**power - total
        for a in range(min(axis, 4)):
            shift = spare_bits(root(gap))
            value = root(gap) >> shift << shift
            values[o, a, i] = value
            gap -= value**power

    floats: NDArray[np.float32] = (values * 2.0**-24).astype(np.float32)
    if form == F16:
        return floats.astype(np.float16).view(np.uint16)
    return (floats.view(np.uint32) >> 16).astype(np.uint16)


@functools.cache
def weights() -> dict[str, NDArray[np.float32]]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    return dict(load_file(hf_hub_download(MODEL, "model.safetensors")))


def table() -> NDArray[np.float32]:
    return weights()["embeddings.word_embeddings.weight"]
