"""Does a piece of the benchmark's work with another library, and prints its milliseconds.

Usage: peers.py WORK PATH... The imports are not timed.
"""

import ctypes
import sys
import time
from pathlib import Path

import gguf
import torch
from huggingface_hub import get_safetensors_metadata
from safetensors import safe_open
from tokenizers import Tokenizer


def describe(values):
    """What `stats` reports."""
    low, high = map(float, torch.aminmax(values))
    counts = (values.isnan().sum(), values.isinf().sum(), values.count_nonzero())
    return counts, torch.std_mean(values, correction=0), torch.histc(values, 256, low, high)


def floats_of(path):
    with safe_open(path, "pt") as file:
        yield from (file.get_tensor(name).float() for name in file.keys())  # noqa: SIM118, it is no dict


def safetensors_stats(path):
    return [describe(values) for values in floats_of(path)]


def gguf_stats(path):
    tensors = gguf.GGUFReader(path).tensors
    return [describe(torch.tensor(gguf.dequantize(each.data, each.tensor_type))) for each in tensors]


def torch_compare(path_a, path_b):
    return [
        ((b - a).abs().max(), torch.dist(a, b) / a.norm(), torch.dot(a.ravel(), b.ravel()) / b.norm())
        for a, b in zip(floats_of(path_a), floats_of(path_b), strict=True)
    ]


def gram_eigenvalues(path, name):
    with safe_open(path, "pt") as file:
        weight = file.get_tensor(name).float()
    return torch.linalg.eigvalsh(weight.T @ weight)


def spectrum_error(path, name, values):
    """As a share of LAPACK's largest singular value."""
    with safe_open(path, "pt") as file:
        exact = torch.linalg.svdvals(file.get_tensor(name).float())[: len(values)]
    return float((torch.tensor(values) - exact).abs().max() / exact[0])


class GgufInitParams(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("context", ctypes.c_void_p))


def ggml_header(library, path):
    assert library.gguf_init_from_file(path.encode(), GgufInitParams(no_alloc=True))


def tokenizers_encode(tokenizer, text):
    tokenizer.encode(text)


def main(work, *operands):
    if work == "ggml_header":
        operands = ctypes.CDLL(operands[0]), operands[1]
    if work == "tokenizers_encode":
        operands = Tokenizer.from_file(operands[0]), Path(operands[1]).read_text()
    works = (
        tokenizers_encode,
        safetensors_stats,
        gguf_stats,
        torch_compare,
        gram_eigenvalues,
        ggml_header,
        gguf.GGUFReader,
        get_safetensors_metadata,
    )
    function = next(each for each in works if each.__name__ == work)
    if function is gram_eigenvalues:
        # The first call loads its library.
        function(*operands)
    start = time.perf_counter()
    function(*operands)
    print(1000 * (time.perf_counter() - start))


if __name__ == "__main__":
    main(*sys.argv[1:])
