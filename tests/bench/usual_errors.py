"""Measures what each dtype costs on normal noise, for model/answers/compare/results/usual_error.cpp.

Usage: usual_errors.py LIBGGML_BASE_SO. Needs numpy, torch, gguf, bitsandbytes, and llama.cpp's ggml.
"""

import ctypes
import sys

import bitsandbytes.functional as bnb
import gguf
import numpy as np
import torch

ROWS, COLUMNS = 64, 4096
FLOATS = {
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F8_E4M3": torch.float8_e4m3fn,
    "F8_E5M2": torch.float8_e5m2,
}


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def through_ggml(ggml, kind, values):
    """The types that need an importance matrix get a flat one."""
    block, size = gguf.GGML_QUANT_SIZES[kind]
    packed = np.zeros((ROWS, COLUMNS // block * size), np.uint8)
    flat = np.ones(COLUMNS, np.float32)
    importance = pointer(flat) if ggml.ggml_quantize_requires_imatrix(kind.value) & 1 else None
    sizes = map(ctypes.c_int64, (0, ROWS, COLUMNS))
    ggml.ggml_quantize_chunk(kind.value, pointer(values), pointer(packed), *sizes, importance)
    return gguf.dequantize(packed, kind)


def main(library):
    ggml = ctypes.CDLL(library)
    noise = np.random.default_rng(0).standard_normal((ROWS, COLUMNS))
    results = {name: torch.from_numpy(noise).to(dtype).double().numpy() for name, dtype in FLOATS.items()}
    for kind in gguf.quants._type_traits:
        if kind.name not in FLOATS:
            results[kind.name] = through_ggml(ggml, kind, noise.astype(np.float32))
    floats = torch.from_numpy(noise).float()
    for kind in ("nf4", "fp4"):
        results[kind.upper()] = bnb.dequantize_4bit(*bnb.quantize_4bit(floats, quant_type=kind)).numpy()
    results["INT8"] = bnb.int8_vectorwise_dequant(*bnb.int8_vectorwise_quant(floats.half())[:2]).numpy()
    for name, values in results.items():
        print(f"{{{name}, {np.linalg.norm(values - noise) / np.linalg.norm(noise):.2g}}},")


if __name__ == "__main__":
    main(sys.argv[1])
