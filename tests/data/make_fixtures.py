"""Writes the fixtures in this folder, and expected.json with what the reference readers find in them.

Needs torch, safetensors, gguf and numpy. The tests need only its output.
"""

import argparse
import json
import math
import os
import warnings
import zipfile
from pathlib import Path

import gguf
import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch.jit._script import script

Type = gguf.GGMLQuantizationType
TORCH_TYPES = {
    "F64": torch.float64,
    "F32": torch.float32,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "F8_E4M3": torch.float8_e4m3fn,
    "F8_E5M2": torch.float8_e5m2,
    "F8_E4M3FNUZ": torch.float8_e4m3fnuz,
    "F8_E5M2FNUZ": torch.float8_e5m2fnuz,
    "F8_E8M0": torch.float8_e8m0fnu,
    "I64": torch.int64,
    "I32": torch.int32,
    "I16": torch.int16,
    "I8": torch.int8,
    "U64": torch.uint64,
    "U32": torch.uint32,
    "U16": torch.uint16,
    "U8": torch.uint8,
    "C64": torch.complex64,
}
NAMES = {dtype: name for name, dtype in TORCH_TYPES.items()} | {
    torch.bool: "BOOL",
    torch.complex128: "C128",
    torch.qint8: "QINT8",
    torch.quint8: "QUINT8",
}
rng = np.random.default_rng(0)
expected = {}


def spelled(value):
    if isinstance(value, complex):
        return [spelled(value.real), spelled(value.imag)]
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    return int(value)


def record(file, name, tensor, dtype=None):
    values = tensor.dequantize() if tensor.is_quantized else tensor.detach().resolve_conj().resolve_neg()
    expected.setdefault(file, {})[name] = {
        "dtype": dtype or NAMES[tensor.dtype],
        "shape": list(tensor.shape),
        "values": [spelled(value) for value in values.flatten().tolist()],
    }


def record_tree(file, item, path=()):
    if isinstance(item, np.ndarray):
        item = torch.from_numpy(item.astype(item.dtype.newbyteorder("=")))
    if isinstance(item, torch.nn.Module):
        item = item.state_dict()
    if isinstance(item, torch.Tensor) and item.is_sparse:
        item = {"indices": item._indices(), "values": item._values()}
    if isinstance(item, torch.Tensor):
        record(file, ".".join(path), item)
    elif isinstance(item, dict | list | tuple):
        for key, member in item.items() if isinstance(item, dict) else enumerate(item):
            record_tree(file, member, (*path, str(key)))


def write_safetensors():
    tensors = {"BOOL": torch.tensor([True, False]), "scalar": torch.tensor(2.5), "empty": torch.zeros(0, 3)}
    for name, dtype in TORCH_TYPES.items():
        patterns = np.arange(256) if dtype.itemsize == 1 else rng.integers(0, 256, 12 * dtype.itemsize)
        tensors[name] = torch.from_numpy(patterns.astype(np.uint8)).view(dtype).reshape(2, -1)
    save_file(tensors, "dtypes.safetensors", {"format": "pt"})
    with safe_open("dtypes.safetensors", "pt") as file:
        for name in tensors:
            record("dtypes.safetensors", name, file.get_tensor(name))


def random_blocks(kind):
    """Random bytes reach every code, where quantising real weights would not."""
    values, size = gguf.GGML_QUANT_SIZES[kind]
    while True:
        data = rng.integers(0, 256, (2, size * max(64 // values, 1)), dtype=np.uint8)
        decoded = gguf.dequantize(data, kind)
        if np.isfinite(decoded).all():
            return data, decoded


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_gguf():
    writer = gguf.GGUFWriter("blocks.gguf", "test")
    writer.add_uint64("test.u64", 2**64 - 1)
    writer.add_int8("test.i8", -5)
    writer.add_float32("test.f32", 0.1)
    writer.add_bool("test.bool", True)
    writer.add_array("test.tokens", [f"token{i}" for i in range(40)])
    writer.add_array("test.nested", [[1, 2], [3]])
    for kind in gguf.quants._type_traits:
        if kind != Type.BF16:
            data, decoded = random_blocks(kind)
            writer.add_tensor(kind.name, data, raw_dtype=kind)
            record("blocks.gguf", kind.name, torch.from_numpy(decoded), kind.name)
    finish(writer)

    writer = gguf.GGUFWriter("big-endian.gguf", "test", endianess=gguf.GGUFEndian.BIG)
    writer.add_custom_alignment(64)
    for dtype in (np.float16, np.float32, np.int64):
        array = (rng.standard_normal((2, 3)) * 100).astype(dtype)
        record("big-endian.gguf", dtype.__name__, torch.from_numpy(array))
        writer.add_tensor(dtype.__name__, array)
    data, decoded = random_blocks(Type.Q4_K)
    data[:, :4] = data[:, [1, 0, 3, 2]]
    writer.add_tensor("Q4_K", data, raw_dtype=Type.Q4_K)
    record("big-endian.gguf", "Q4_K", torch.from_numpy(decoded), "Q4_K")
    finish(writer)


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2))

    def forward(self, x):
        return self.layers(x)


def save_torch(file, item, **options):
    torch.save(item, file, **options)
    record_tree(file, torch.load(file, weights_only=False))


def write_torch():
    base = torch.randn(4, 6)
    views = {
        "model": {"base": base, "tied": base, "transposed": base.T, "part": base[1:3, ::2]},
        "expanded": torch.arange(3).expand(2, 3),
        "list": [torch.ones(2).bfloat16(), (torch.tensor(7, dtype=torch.int16),)],
        "epoch": 3,
        "args": {"lr": 0.5, "name": "run"},
    }
    save_torch("views.pt", views)
    for protocol in (1, 5):
        torch.save(views, f"protocol{protocol}.pt", pickle_protocol=protocol)
        record_tree(f"protocol{protocol}.pt", views)
    save_torch("legacy.pt", views, _use_new_zipfile_serialization=False)
    with zipfile.ZipFile("views.pt") as source, zipfile.ZipFile("deflated.pt", "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    record_tree("deflated.pt", torch.load("deflated.pt"))

    scales, zero_points = torch.rand(4, dtype=torch.float64) / 20, torch.tensor([3, 100, 128, 250])
    exotic = {
        "per_tensor": torch.quantize_per_tensor(base, 0.05, 3, torch.qint8),
        "per_channel": torch.quantize_per_channel(base, scales, zero_points, 0, torch.quint8),
        "sparse": base.relu().to_sparse(),
        "conjugated": torch.randn(3, dtype=torch.complex128).conj(),
        "negated": torch.randn(3, dtype=torch.complex64).conj().imag,
        "fortran": np.asfortranarray(rng.standard_normal((2, 3))),
        "swapped": np.arange(4, dtype=">i4"),
        "step": np.int64(9),
        "args": argparse.Namespace(lr=0.25),
    }
    save_torch("exotic.pt", exotic)
    save_torch("exotic-legacy.pt", exotic, _use_new_zipfile_serialization=False)
    save_torch("module.pt", Net())
    # Debug records would hold this file's path.
    scripted = script(Net())
    scripted.save("scripted.pt")
    with zipfile.ZipFile("scripted.pt") as source, zipfile.ZipFile("torchscript.pt", "w") as target:
        for entry in source.infolist():
            if not entry.filename.endswith(".debug_pkl"):
                target.writestr(entry, source.read(entry))
    os.remove("scripted.pt")
    record_tree("torchscript.pt", scripted)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.chdir(Path(__file__).parent)
    torch.manual_seed(0)
    write_safetensors()
    write_gguf()
    write_torch()
    Path("expected.json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
