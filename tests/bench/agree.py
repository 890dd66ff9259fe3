"""Checks names, shapes and statistics of real checkpoints against torch, safetensors and gguf-py.

Usage: agree.py TENSORLOUPE_CLI FILE...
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


if __name__ == "__main__":
    for path in sys.argv[2:]:
        check(sys.argv[1], path)
