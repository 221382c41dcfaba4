"""Records what the installed PyTorch, NumPy and Python answer, for the Rust side to match.

    python scripts/record.py torch layers numpy              the subset that `cargo test` reads
    python scripts/record.py --all DIR torch layers numpy    the full comparison
    python scripts/record.py excerpt                         the data of the examples

`layers` is PyTorch's calls along rows, with `var`, `std` and `prod`. Their bits depend on its
kernels, so on a CPU with AVX-512 record them again with ATEN_CPU_CAPABILITY=avx2.

An answer file has one line for each case: type, kind of input, outer, axis, inner, threads, and
then the answer of each call. The input follows from the first five. An answer is the result's
bits, or a digest of several.

Needs NumPy. `--all` and `excerpt` also need safetensors and huggingface_hub, for the embeddings.
"""

import argparse
import importlib.metadata
import itertools
import platform
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cases import every_layer, everything, layer_subset, subset
from excerpts import record_embeddings, record_sentence
from inputs import BF16, F16, F32, F64, Case, Format, generate, mix, random_words, table
from numpy.typing import NDArray

ROOT = Path(__file__).parent.parent


def tensor(form: Format, bits: NDArray[Any]) -> Any:
    import torch

    dtype = {
        F32: torch.float32,
        F64: torch.float64,
        BF16: torch.bfloat16,
        F16: torch.float16,
    }[form]
    if not bits.size:
        return torch.empty(0, dtype=dtype)
    return torch.from_numpy(bits.view(f"i{form.size}").ravel()).view(dtype)


def bits_of(form: Format, tensors: list[Any]) -> list[NDArray[Any]]:
    import torch

    integer = getattr(torch, f"int{8 * form.size}")
    return [each.view(integer).numpy() for each in tensors]


# Each `ask_` returns the bits of its calls, in the order of tests/compat/answers.rs.


def ask_torch(case: Case, bits: NDArray[Any]) -> list[NDArray[Any]]:
    import torch

    x = tensor(case.format, bits)
    cube, norm = x.view(case.shape), torch.linalg.vector_norm
    torch.set_num_threads(case.threads)
    results = [cube.sum(1), cube.mean(1), norm(cube, dim=1)]
    if is_vector(case):
        results += [x.sum(), x.nansum(), x.mean(), norm(x), norm(x, 1)]
    return bits_of(case.format, results)


def ask_layers(case: Case, bits: NDArray[Any]) -> list[NDArray[Any]]:
    import torch
    from torch.nn.functional import layer_norm, rms_norm

    form, (height, width, _) = case.format, case.shape
    x = tensor(form, bits).view(height, width)
    weight, bias = tensor(form, generate(form, "mild", (2, 1, width))).view(2, width)
    torch.set_num_threads(case.threads)
    results = [
        x.softmax(1),
        x.log_softmax(1),
        x.cumsum(1),
        layer_norm(x, [width], weight, bias, 1e-5),
        layer_norm(x, [width], weight, None, 1e-12),
        layer_norm(x, [width], None, bias, 1e-5),
        layer_norm(x, [width], None, None, 0.0),
        rms_norm(x, [width], weight, 1e-6),
        rms_norm(x, [width], None, 0.0),
        x.var(),
        x.std(),
        x.prod(),
    ]
    return bits_of(form, results)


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


class Subject(NamedTuple):
    """The calls of one answer file."""

    library: str
    formats: list[Format]
    ask: Callable[[Case, NDArray[Any]], list[NDArray[Any]]]
    subset: Callable[[Format], Iterator[Case]] = subset
    everything: Callable[[Format], Iterator[Case]] = everything


SUBJECTS = {
    "torch": Subject("torch", [F32, F64, BF16, F16], ask_torch),
    "layers": Subject(
        "torch", [F32, F64, BF16, F16], ask_layers, layer_subset, every_layer
    ),
    "numpy": Subject("numpy", [F32, F64, F16], ask_numpy),
    "python": Subject("python", [F64], ask_python),
}


def record(name: str, folder: Path, is_subset: bool) -> None:
    subject = SUBJECTS[name]
    library = subject.library
    select = subject.subset if is_subset else subject.everything
    chosen: Iterable[Case] = itertools.chain.from_iterable(map(select, subject.formats))
    if library != "torch":
        chosen = (case._replace(threads=1) for case in chosen)
    if library == "python":
        chosen = (case for case in chosen if case.shape[2] == 1)

    release = version(library)
    lines = [
        f"# {library} {release} on {platform.machine()}, recorded by scripts/record.py"
    ]
    for case in dict.fromkeys(chosen):
        results = subject.ask(case, generate(case.format, case.kind, case.shape))
        lines.append(
            " ".join([str(case), *(answer(case.format, each) for each in results)])
        )
    suffix = f"-layers-{torch_kernels()}" if name == "layers" else ""
    path = folder / f"{library}-{'.'.join(release.split('.')[:2])}{suffix}.txt"
    path.write_text("\n".join(lines) + "\n")
    print(f"{path}: {len(lines) - 1} cases")


def version(library: str) -> str:
    return (
        platform.python_version()
        if library == "python"
        else importlib.metadata.version(library)
    )


def torch_kernels() -> str:
    import torch

    return str(torch.backends.cpu.get_cpu_capability()).lower()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("subjects", nargs="+", choices=[*SUBJECTS, "excerpt"])
    parser.add_argument(
        "--all", type=Path, metavar="DIR", help="record every case, into DIR"
    )
    args = parser.parse_args()
    if "python" in args.subjects and sys.version_info < (3, 12):
        parser.error(
            f"`sum` is compensated from Python 3.12, and this is {version('python')}"
        )
    uses_torch = not {"torch", "layers", "excerpt"}.isdisjoint(args.subjects)
    is_torch_2_11 = uses_torch and version("torch").startswith("2.11.")
    if "excerpt" in args.subjects and not (is_torch_2_11 and torch_kernels() == "avx2"):
        parser.error(
            "the excerpts need PyTorch 2.11 with ATEN_CPU_CAPABILITY=avx2, "
            f"and this is {version('torch')} with {torch_kernels()}"
        )

    # Overflow, NaN, empty means and variances of one value are among the cases.
    warnings.simplefilter("ignore", RuntimeWarning)
    warnings.filterwarnings("ignore", ".*degrees of freedom")
    folder = args.all or ROOT / "tests/data/answers"
    folder.mkdir(parents=True, exist_ok=True)
    if args.all:
        rows, path = table(), folder / "minilm.safetensors"
        if is_torch_2_11 or not path.exists():
            record_embeddings(rows, path, with_norms=is_torch_2_11)
    for subject in args.subjects:
        if subject == "excerpt":
            path = ROOT / "examples/torch_norm/minilm.safetensors"
            record_embeddings(table()[::128], path, with_norms=True)
            record_sentence(ROOT / "examples/torch_layers/sentence.safetensors")
        else:
            record(subject, folder, is_subset=not args.all)


if __name__ == "__main__":
    main()
