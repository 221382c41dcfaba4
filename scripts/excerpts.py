"""Parts of a real model with PyTorch's results, for the examples."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from inputs import MODEL, TABLE_WIDTHS, weights
from numpy.typing import NDArray

SENTENCE = (
    "[CLS] the same numbers in another order give another sum , "
    "and a model is many sums in a row . [SEP]"
)


def save(path: Path, tensors: dict[str, NDArray[Any]], credit: str) -> None:
    from safetensors.numpy import save_file

    contiguous = {name: np.ascontiguousarray(array) for name, array in tensors.items()}
    save_file(contiguous, path, {"source": f"{MODEL}, Apache-2.0{credit}"})
    print(f"{path}: {', '.join(tensors)}")


def record_embeddings(rows: NDArray[np.float32], path: Path, with_norms: bool) -> None:
    """Saves rows of the table, and PyTorch's norms of their first columns."""
    tensors, credit = {"embeddings": rows}, ""
    if with_norms:
        import torch

        credit = f"; norms from PyTorch {version('torch')}"
        for width in TABLE_WIDTHS:
            columns = torch.from_numpy(rows[:, :width].copy())
            tensors[f"norms_{width}"] = torch.linalg.vector_norm(columns, dim=1).numpy()
    save(path, tensors, credit)


def record_sentence(path: Path) -> None:
    """Saves a sentence's embeddings, and each step of the example `torch_layers`."""
    import torch
    from huggingface_hub import hf_hub_download
    from torch.nn import functional

    def parameter(name: str) -> Any:
        return torch.from_numpy(weights()[f"embeddings.{name}"])

    words = Path(hf_hub_download(MODEL, "vocab.txt")).read_text("utf-8").split("\n")
    tokens = [words.index(word) for word in SENTENCE.split()]
    x = (
        parameter("word_embeddings.weight")[tokens]
        + parameter("token_type_embeddings.weight")[0]
        + parameter("position_embeddings.weight")[: len(tokens)]
    )
    weight, bias = parameter("LayerNorm.weight"), parameter("LayerNorm.bias")

    hidden = functional.layer_norm(x, weight.shape, weight, bias, 1e-12)
    attention = ((hidden[:, None] * hidden).sum(-1) / 64).softmax(-1)
    context = (attention[:, :, None] * hidden).sum(1)
    embedding = functional.normalize(context.mean(0), dim=0)

    tensors = {"x": x, "weight": weight, "bias": bias, "hidden": hidden}
    tensors |= {"attention": attention, "embedding": embedding}
    arrays = {name: tensor.numpy() for name, tensor in tensors.items()}
    save(path, arrays, f"; results from PyTorch {version('torch')} with AVX2")
