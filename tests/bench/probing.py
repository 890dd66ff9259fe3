"""Times `probe` of two GGUFs against llama-perplexity's two passes over as many tokens.

Usage: probing.py TENSORLOUPE_CLI LLAMA_PERPLEXITY A.gguf B.gguf TEXT_FILE
The text needs 4,096 tokens, and the llama.cpp engine must be set up.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import medians, run


def watched(command, folder):
    """Its milliseconds, the most megabytes in the folder, and its own peak memory without its children."""
    start, disk, memory = time.perf_counter(), 0, 0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        memory = max(memory, int(peak[1]) / 1000 if peak else 0)
        used = subprocess.run(["du", "-sk", folder], capture_output=True, text=True, check=False).stdout
        disk = max(disk, int(used.split()[0]) / 1000)
        try:
            process.wait(0.1)
        except subprocess.TimeoutExpired:
            continue
    assert process.returncode in (0, 1)
    return 1000 * (time.perf_counter() - start), disk, memory


def main(cli, perplexity, a, b, text):
    ids = json.loads(run([cli, "prompt", a, "--text-file", text, "--json"], keep_output=True).output)["ids"]
    for tokens in (512, 2048):
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryDirectory() as ours:
            ids_file, logits = Path(scratch, "ids.json"), Path(scratch, "logits")
            ids_file.write_text(json.dumps(ids[:tokens]))
            command = ["env", f"TMPDIR={ours}", cli, "probe", a, b, "--ids", ids_file, "--json"]
            flags = ["-c", tokens, "--chunks", 1, "--no-warmup", "--kl-divergence-base", logits]

            def two_passes(flags=flags):
                first = run([perplexity, "-m", a, "-f", text, *flags])
                return (
                    first.milliseconds + run([perplexity, "-m", b, "--kl-divergence", *flags]).milliseconds,
                )

            (own, disk, memory), (peer,) = medians(lambda c=command: watched(c, ours), two_passes, rounds=3)
        print(f"{tokens} tokens: {own:.0f} ms, {memory:.0f} MB, {disk:.0f} MB of disk")
        print(f"  {own / peer:.2f}x the peer's {peer:.0f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
