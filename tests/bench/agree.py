"""Checks names, shapes and statistics of real checkpoints against torch, safetensors and gguf-py.

Usage: agree.py TENSORLOUPE_CLI FILE...
       agree.py TENSORLOUPE_CLI --compare LLAMA_SOURCE ITS_GGUF
"""

import json
import subprocess
import sys

import gguf
import numpy as np
import torch
from safetensors.torch import load_file


def reference_tensors(path):
    """Yields each name with its values in float64."""
    if path.endswith(".gguf"):
        for tensor in gguf.GGUFReader(path).tensors:
            yield tensor.name, gguf.dequantize(tensor.data, tensor.tensor_type).astype(np.float64)
    else:
        for name, tensor in (load_file(path) if path.endswith(".safetensors") else torch.load(path)).items():
            yield name, tensor.double().numpy()


def tensors_from(cli, command, path):
    output = subprocess.run([cli, command, path, "--json"], check=True, capture_output=True).stdout
    return {tensor["name"]: tensor for tensor in json.loads(output)["tensors"]}


def check(cli, path):
    listed, stats = tensors_from(cli, "info", path), tensors_from(cli, "stats", path)
    worst = 0
    for name, values in reference_tensors(path):
        ours = stats[name]
        assert listed.pop(name)["shape"] == list(values.shape), name
        assert (ours["min"], ours["max"], ours["zeros"]) == (
            values.min(),
            values.max(),
            (values == 0).sum(),
        ), name
        assert ours["histogram"]["counts"] == np.histogram(values, ours["histogram"]["edges"])[0].tolist(), (
            name
        )
        error = max(abs(ours["mean"] - values.mean()), abs(ours["std"] - values.std()))
        worst = max(worst, error / (values.std() or 1))
    assert not listed and worst < 1e-9, (listed, worst)
    print(f"{path}: {len(stats)} tensors agree; mean and std within {worst:.0e} of the std")


def check_comparison(cli, source, converted):
    output = subprocess.run([cli, "compare", source, converted, "--json"], capture_output=True).stdout
    pairs = {(pair["a"], pair["b"]): pair for pair in json.loads(output)["pairs"]}
    fields, targets = gguf.GGUFReader(converted).fields, dict(reference_tensors(converted))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, fields["llama.block_count"].contents())
    worst = 0
    for name, a in reference_tensors(source):
        for part, key in (("q_proj", "head_count"), ("k_proj", "head_count_kv")):
            if part in name:
                heads = fields[f"llama.attention.{key}"].contents()
                a = a.reshape(heads, 2, -1, a.shape[1]).swapaxes(1, 2).reshape(a.shape)
        target = names.get_name(name, try_suffixes=(".weight",))
        b, ours = targets[target], pairs.pop((name, target))
        gap, size = np.linalg.norm(b - a), np.linalg.norm(a)
        wanted = {
            "max_abs": np.abs(b - a).max(),
            "rmse": gap / a.size**0.5,
            "rel_rmse": gap / size,
            "cosine": np.vdot(a, b) / size / np.linalg.norm(b),
        }
        worst = max(worst, *(abs(ours[key] - value) / (value or 1) for key, value in wanted.items()))
    assert not pairs and worst < 1e-9, (pairs, worst)
    print(f"{len(targets)} pairs agree within {worst:.0e}")


if __name__ == "__main__":
    if sys.argv[2] == "--compare":
        check_comparison(sys.argv[1], *sys.argv[3:])
    else:
        for path in sys.argv[2:]:
            check(sys.argv[1], path)
