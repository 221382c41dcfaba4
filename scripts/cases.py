"""Which inputs are recorded: a subset for `cargo test`, and everything."""

import itertools
from collections.abc import Iterable, Iterator

from inputs import BF16, F16, F32, TABLE_SHAPE, TABLE_WIDTHS, Case, Format, Shape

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


LAYER_KINDS = ["wide", "steep", "offset", "near_one", "masked"]


def layer_subset(form: Format) -> Iterator[Case]:
    """As `subset`, for the calls along rows and for `var`, `std` and `prod`."""
    yield from cases(form, ["mild"], [(0, 3, 1), (2, 0, 1), (1, 1, 1), (1, 2, 1)])
    yield from cases(form, [*LAYER_KINDS, *SPECIAL_KINDS, "constant"], [(3, 21, 1)])
    yield from cases(form, ["masked"], [(9, 1, 1)])
    widths = [3, 7, 8, 9, 15, 16, 17, 45]
    yield from cases(form, ["mild"], [(19, width, 1) for width in widths])
    # Layer norm merges blocks of 16 loads in a tree.
    yield from cases(form, ["offset"], [(5, 384, 1), (1, 1411, 1)])
    yield from cases(form, ["near_one"], vectors([63, 300]))
    yield from cases(form, ["near_one"], vectors([32771]), [3])
    # Among the few in which the order of a softmax shows in 16 bits.
    if form == BF16:
        yield from cases(form, ["mild"], [(1, 190, 1), (21, 26, 1)])
        yield from cases(form, ["masked"], [(21, 126, 1)])
    if form == F16:
        yield from cases(form, ["masked"], [(1, 77, 1), (21, 265, 1)])


def every_layer(form: Format) -> Iterator[Case]:
    kinds = ["mild", "positive", *LAYER_KINDS, *SPECIAL_KINDS, "constant"]
    yield from layer_subset(form)

    yield from cases(form, kinds, itertools.product([1, 21], range(1, 301), [1]))
    models = [384, 512, 768, 1000, 1024, 1536, 2048, 3072, 4096, 4097, 5120, 8192]
    yield from cases(form, kinds, itertools.product([1, 37], models, [1]))
    vocabularies = [30522, 32767, 32768, 32769, 50257, 128256]
    long = [*itertools.product([1, 3], vocabularies, [1]), (1, 10**6 + 3, 1)]
    yield from cases(form, ["mild", "offset", "near_one", "masked"], long, [1, 3, 8])
    if form == F32:
        yield from cases(form, ["table"], [(*TABLE_SHAPE, 1)], [1, 2])
    if form.size == 2:
        # Rounding a sum to 16 bits hides a wrong order in all but a few rows.
        widths = [7, 8, 9, 12, 15, 16, 17, 26, 31, 32, 33, 77]
        yield from cases(form, ["mild"], [(100_000, width, 1) for width in widths])
