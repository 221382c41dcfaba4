"""Times NumPy and PyTorch for the comparison, on memory that it shares with this process.

A request is a line of fields separated by tabs. A reply is a line with a size, and that many bytes.
"""

import importlib
import importlib.util
import mmap
import sys
import timeit
from typing import Any

LIBRARIES: dict[str, Any] = {
    name: importlib.import_module(name)
    for name in ("numpy", "torch")
    if importlib.util.find_spec(name)
}
TIMERS: dict[str, timeit.Timer] = {}


def version(library: str) -> bytes:
    """The library's version, or nothing if it is missing."""
    return str(LIBRARIES[library].__version__).encode() if library in LIBRARIES else b""


def instructions(library: str) -> bytes:
    """The widest instruction set that the library dispatches to."""
    if library == "torch":
        return str(LIBRARIES["torch"].backends.cpu.get_cpu_capability()).encode()
    core = (
        sys.modules.get("numpy._core._multiarray_umath")
        or sys.modules["numpy.core._multiarray_umath"]
    )
    return str(
        [name for name in core.__cpu_dispatch__ if core.__cpu_features__[name]][-1]
    ).encode()


def prepare(
    library: str, expression: str, dtype: str, width: str, *addresses: str
) -> bytes:
    """Keep an expression over `a` and `b` for timing, and return its results as doubles."""
    numpy = LIBRARIES["numpy"]
    names = dict(LIBRARIES)
    for name, address in zip("ab", addresses):
        path, offset, count = address.split()
        with open(path, "r+b") as file:
            memory = mmap.mmap(file.fileno(), 0)
        array = numpy.frombuffer(memory, dtype, int(count), int(offset))
        array = array.reshape(-1, int(width)) if width else array
        names[name] = (
            LIBRARIES["torch"].from_numpy(array) if library == "torch" else array
        )
    TIMERS[library] = timeit.Timer(expression, globals=names)
    return bytes(numpy.asarray(eval(expression, names)).astype("float64").tobytes())


def time(library: str, calls: str) -> bytes:
    """The seconds that this many evaluations of the library's expression take."""
    return repr(TIMERS[library].timeit(int(calls))).encode()


def main() -> None:
    """Answer requests until the input ends."""
    requests: dict[str, Any] = {
        f.__name__: f for f in (version, instructions, prepare, time)
    }
    for line in sys.stdin:
        request, *fields = line.rstrip("\n").split("\t")
        reply = requests[request](*fields)
        sys.stdout.buffer.write(b"%d\n" % len(reply) + reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
