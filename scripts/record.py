"""Records what the installed PyTorch, NumPy and Python answer, for the Rust side to match.

    python scripts/record.py torch numpy              the subset that `cargo test` reads
    python scripts/record.py --all DIR torch numpy    the full comparison
    python scripts/record.py excerpt                  the data of the example `torch_norm`

An answer file has one line for each case: type, kind of input, outer, axis, inner, threads, and
then the answer of each call. The input follows from the first five by integer arithmetic, which
tests/compat/inputs.rs repeats. An answer is the result's bits, or a digest of several.

Needs NumPy. `--all` and `excerpt` also need safetensors and huggingface_hub, for the embeddings.
"""

import argparse
import functools
import importlib.metadata
import itertools
import math
import platform
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]
Shape = tuple[int, int, int]

ROOT = Path(__file__).parent.parent
EXCERPT = ROOT / "examples/torch_norm/minilm.safetensors"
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


# Inputs


def mix(x: Words) -> Words:
    """The output function of SplitMix64."""
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


def random_words(seed: int, count: int) -> Words:
    steps = np.arange(1, count + 1, dtype=np.uint64)
    return mix(steps * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed))


@functools.lru_cache(maxsize=1)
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
def table() -> NDArray[np.float32]:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    return np.asarray(weights["embeddings.word_embeddings.weight"], np.float32)


# Cases

SPECIAL_KINDS = ["tiny", "subnormal", "huge", "zeros", "nan", "infinities"]


def telling_kinds(form: Format) -> list[str]:
    """The kinds of input on which two orders are most likely to differ."""
    return (
        ["cancelling", "tie", "square_tie"] if form.size == 2 else ["mild", "positive"]
    )


def vectors(lengths: Iterable[int]) -> list[Shape]:
    return [(1, length, 1) for length in lengths]


def around(boundaries: Iterable[int]) -> list[int]:
    return [boundary + step for boundary in boundaries for step in (-1, 0, 1)]


def cases(
    form: Format,
    kinds: Iterable[str],
    shapes: Iterable[Shape],
    threads: Iterable[int] = (1,),
) -> Iterator[Case]:
    for kind, shape, count in itertools.product(kinds, shapes, threads):
        yield Case(form, kind, shape, count)


def subset(form: Format) -> Iterator[Case]:
    """A case or two for each rule, small enough for a debug build under emulation."""
    telling = telling_kinds(form)
    yield from cases(
        form, telling[:1], [(1, 0, 1), (1, 1, 1), (2, 0, 3), (0, 2, 3), (3, 1, 2)]
    )
    yield from cases(form, ["huge"], [(1, 1, 1)])
    yield from cases(form, SPECIAL_KINDS, vectors([45]))
    yield from cases(form, telling, vectors([7, 29, 300, 1111, 9001]))
    yield from cases(form, telling[-2:], [(24, 3, 1), (24, 14, 1), (24, 111, 1)])
    yield from cases(
        form, telling[-2:], [(9, 70, 3), (6, 70, 7), (2, 75, 13), (1, 75, 63)]
    )
    yield from cases(form, ["tiny"], [(1, 7, 63)])
    yield from cases(form, ["infinities"], vectors([32768]), [2])
    yield from cases(form, telling[-2:], vectors([70001]), [3])
    yield from cases(form, telling[:1], vectors([32769]), [37])
    # Threads leave these last columns narrower than a vector, or take whole matrices.
    yield from cases(form, telling[:1], [(1, 480, 71), (2, 240, 71)], [37])
    yield from cases(form, telling[:1], [(36, 27, 35)], [35])
    if form == F32:
        # Long enough for the Rust side to use its pool.
        yield from cases(form, ["mild"], [(1, 270001, 1), (9, 900, 35)], [8])


def everything(form: Format) -> Iterator[Case]:
    telling, threads = telling_kinds(form), [1, 2, 3, 8]
    kinds = [*telling, "wide", *SPECIAL_KINDS]
    yield from subset(form)

    yield from cases(form, kinds, vectors(range(301)))
    yield from cases(form, kinds, [(20, width, 1) for width in range(301)])
    yield from cases(form, kinds, vectors(around(1 << n for n in range(9, 15))))
    shared = [*around(32768 * n for n in (1, 2, 3, 4, 8)), 100003, 300007]
    yield from cases(
        form, [*telling, "nan", "infinities"], vectors(shared), [*threads, 37]
    )
    yield from cases(form, telling, vectors([10**6 + 3, *around([1 << 20])]), threads)
    # Past 2^19 rounds a cascade changes its radix, and past 2^24 a length is no longer an f32.
    rounds = 1 << 19
    longest = rounds * 4 * 32 // form.size
    lengths = {(1 << 24) + 1, (1 << 24) + (1 << 20) + 77, longest + 31, longest + 64}
    yield from cases(form, telling[-2:], vectors(sorted(lengths)), threads)

    widths = [*range(2, 71), 95, 96, 97, 129, 300]
    heights = [1, 2, 3, 7, 17, 70, 275]
    yield from cases(
        form, [*telling, "tiny"], itertools.product([1, 3], heights, widths)
    )
    yield from cases(
        form, SPECIAL_KINDS, itertools.product([1, 2], [1, 5, 70], [3, 7, 45])
    )
    yield from cases(form, telling[:1], itertools.product(range(3), range(3), range(3)))
    outers, inners = (
        [1, 2, 3, 7, 8, 9, 40],
        [1, 2, 5, 8, 19, 33, 35, 39, 67, 71, 79, 135],
    )
    large = [
        (o, 50000 // (o * i) + 20, i) for o, i in itertools.product(outers, inners)
    ]
    yield from cases(form, [telling[0], telling[-1]], large, [*threads, 37, 64])
    long = [(2, 100003, 1), (3, 9001, 5), (1, rounds + 77, 5), (1, 4 * rounds + 77, 3)]
    yield from cases(form, telling[-2:], [*long, (1, (1 << 24) + 3, 2)], [1, 3])
    if form == F32:
        height, width = TABLE_SHAPE
        shapes = [(height, used, 1) for used in TABLE_WIDTHS]
        yield from cases(form, ["table"], [*shapes, (1, height, width)], threads)


# Libraries. Each returns the bits of its calls, in the order of tests/compat/main.rs.


def ask_torch(case: Case, bits: NDArray[Any]) -> list[NDArray[Any]]:
    import torch

    dtype = {
        F32: torch.float32,
        F64: torch.float64,
        BF16: torch.bfloat16,
        F16: torch.float16,
    }
    integers = torch.from_numpy(bits.view(f"i{case.format.size}").ravel())
    x = (
        integers.view(dtype[case.format])
        if bits.size
        else torch.empty(0, dtype=dtype[case.format])
    )
    cube, norm = x.view(case.shape), torch.linalg.vector_norm
    torch.set_num_threads(case.threads)
    results = [cube.sum(1), cube.mean(1), norm(cube, dim=1)]
    if is_vector(case):
        results += [x.sum(), x.nansum(), x.mean(), norm(x), norm(x, 1)]
    return [result.view(integers.dtype).numpy() for result in results]


def ask_numpy(case: Case, bits: NDArray[Any]) -> list[NDArray[Any]]:
    x = bits.view(f"f{case.format.size}").ravel()
    cube = x.reshape(case.shape)
    results = [cube.sum(1), cube.mean(1), np.linalg.norm(cube, axis=1)]
    if is_vector(case):
        results += [x.sum(), np.nansum(x), x.mean(), x.var(), x.std()]
    return [np.asarray(result) for result in results]


def ask_python(case: Case, bits: NDArray[Any]) -> list[NDArray[Any]]:
    rows = bits.view(np.float64).reshape(case.shape[:2])
    return [np.array([sum(row.tolist()) for row in rows], np.float64)]


def is_vector(case: Case) -> bool:
    return case.shape[0] == case.shape[2] == 1


def answer(form: Format, results: NDArray[Any]) -> str:
    bits = results.ravel().view(f"u{form.size}").astype(np.uint64)
    bits[bits & np.uint64(form.sign - 1) > form.infinity] = form.nan
    if len(bits) == 1:
        return f"{int(bits[0]):x}"
    return f"{int(mix(bits ^ random_words(0, len(bits))).sum()) >> 32:x}"


def record(
    library: str, folder: Path, select: Callable[[Format], Iterator[Case]]
) -> None:
    formats = {"torch": [F32, F64, BF16, F16], "numpy": [F32, F64], "python": [F64]}[
        library
    ]
    ask = {"torch": ask_torch, "numpy": ask_numpy, "python": ask_python}[library]
    chosen: Iterable[Case] = itertools.chain.from_iterable(map(select, formats))
    if library != "torch":
        chosen = (case._replace(threads=1) for case in chosen)
    if library == "python":
        chosen = (case for case in chosen if case.shape[2] == 1)

    release = version(library)
    lines = [
        f"# {library} {release} on {platform.machine()}, recorded by scripts/record.py"
    ]
    for case in dict.fromkeys(chosen):
        results = ask(case, generate(case.format, case.kind, case.shape))
        lines.append(
            " ".join([str(case), *(answer(case.format, each) for each in results)])
        )
    path = folder / f"{library}-{'.'.join(release.split('.')[:2])}.txt"
    path.write_text("\n".join(lines) + "\n")
    print(f"{path}: {len(lines) - 1} cases")


def version(library: str) -> str:
    return (
        platform.python_version()
        if library == "python"
        else importlib.metadata.version(library)
    )


def record_embeddings(rows: NDArray[np.float32], path: Path, with_norms: bool) -> None:
    """Saves rows of the table, and PyTorch's norms of their first columns."""
    from safetensors.numpy import save_file

    tensors = {"embeddings": np.ascontiguousarray(rows)}
    credit = f"{MODEL}, Apache-2.0"
    if with_norms:
        import torch

        credit += f"; norms from PyTorch {version('torch')}"
        for width in TABLE_WIDTHS:
            columns = torch.from_numpy(rows[:, :width].copy())
            tensors[f"norms_{width}"] = torch.linalg.vector_norm(columns, dim=1).numpy()
    save_file(tensors, path, {"source": credit})
    print(f"{path}: {len(rows)} rows")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "subjects", nargs="+", choices=["torch", "numpy", "python", "excerpt"]
    )
    parser.add_argument(
        "--all", type=Path, metavar="DIR", help="record every case, into DIR"
    )
    args = parser.parse_args()
    if "python" in args.subjects and sys.version_info < (3, 12):
        parser.error(
            f"`sum` is compensated from Python 3.12, and this is {version('python')}"
        )
    uses_torch = "torch" in args.subjects or "excerpt" in args.subjects
    is_torch_2_11 = uses_torch and version("torch").startswith("2.11.")
    if "excerpt" in args.subjects and not is_torch_2_11:
        parser.error(
            f"the excerpt holds the norms of PyTorch 2.11, and this is {version('torch')}"
        )

    # Overflow, NaN and empty means are among the cases.
    warnings.simplefilter("ignore", RuntimeWarning)
    folder = args.all or ROOT / "tests/data/answers"
    folder.mkdir(parents=True, exist_ok=True)
    if args.all:
        rows, path = table(), folder / "minilm.safetensors"
        if is_torch_2_11 or not path.exists():
            record_embeddings(rows, path, with_norms=is_torch_2_11)
    for subject in args.subjects:
        if subject == "excerpt":
            record_embeddings(table()[::128], EXCERPT, with_norms=True)
        else:
            record(subject, folder, everything if args.all else subset)


if __name__ == "__main__":
    main()
