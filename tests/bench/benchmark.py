"""Measures the figures of docs/performance.md, each against a peer in the same run.

Usage: benchmark.py TENSORLOUPE_CLI SCRATCH_FOLDER. Needs numpy, GNU time and 3 GB of disk.
"""

import json
import statistics
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

RUNS = 15


def write_safetensors(path, dtype, shapes, item_bytes, chunks=()):
    """With no chunks of data, the file is sparse."""
    header, end = {}, 0
    for name, shape in shapes.items():
        start, end = end, end + int(np.prod(shape)) * item_bytes
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with open(path, "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.writelines(chunks)
        file.truncate(8 + len(text) + end)
    return path


def write_noise(path, seed):
    rng = np.random.default_rng(seed)
    shapes = {f"layers.{i}.weight": [4096, 4096] for i in range(30)}
    floats = (rng.standard_normal(shape, np.float32) * np.float32(0.02) for shape in shapes.values())
    halves = ((values.view(np.uint32) >> 16).astype(np.uint16).tobytes() for values in floats)
    return write_safetensors(path, "BF16", shapes, 2, halves)


def write_shards(folder, shards):
    folder.mkdir(exist_ok=True)
    weight_map = {}
    for shard in range(shards):
        file = f"model-{shard + 1:05}-of-{shards:05}.safetensors"
        shapes = {f"model.layers.{shard}.mlp.experts.{i}.up_proj.weight": [16, 16] for i in range(625)}
        write_safetensors(folder / file, "BF16", shapes, 2)
        weight_map |= dict.fromkeys(shapes, file)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    return folder


def run_once(command):
    start = time.perf_counter()
    result = subprocess.run(["time", "-qf%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert result.returncode in (0, 1), result.stderr
    return time.perf_counter() - start, int(result.stderr) / 1000


def report(title, ours, peer):
    """Alternates the two, after a round that warms the cache, and prints the medians."""
    rounds = [(*run_once(ours), *run_once(peer)) for _ in range(RUNS + 1)][1:]
    seconds, megabytes, peer_seconds, peer_megabytes = map(statistics.median, zip(*rounds, strict=True))
    print(
        f"{title}: {seconds * 1000:.0f} ms against {peer_seconds * 1000:.0f} ms "
        f"({seconds / peer_seconds:.2f}x), {megabytes:.0f} MB against {peer_megabytes:.0f} MB"
    )


def main(cli, scratch):
    scratch.mkdir(exist_ok=True)
    noise = write_noise(scratch / "a.safetensors", 0)
    report("stats on 1 GB of BF16, against cat", [cli, "stats", noise], ["cat", noise])
    other = write_noise(scratch / "b.safetensors", 1)
    report("compare of two such files, against cat", [cli, "compare", noise, other], ["cat", noise, other])
    many, few = write_shards(scratch / "many", 160), write_shards(scratch / "few", 16)
    report("info on 100,000 tensors, against 10,000", [cli, "info", many], [cli, "info", few])
    huge = write_safetensors(scratch / "huge.safetensors", "BF16", {"w": [2**29, 1024]}, 2)
    tiny = write_safetensors(scratch / "tiny.safetensors", "BF16", {"w": [1, 1024]}, 2)
    report("info on a sparse 1 TB, against 2 kB", [cli, "info", huge], [cli, "info", tiny])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
