"""Quantises a real model in many ways, and asks that each copy be faithful to it, both ways round.

Usage: check_quantised.py PATH/TO/tensorloupe-cli SOURCE_FOLDER ITS_BF16_GGUF IMATRIX

It needs llama-quantize on the path, and so is no part of the usual tests.
"""

import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

TYPES = [
    *("Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "IQ4_NL", "IQ4_XS", "IQ3_S"),
    *("Q2_K", "Q3_K_S", "Q3_K_M", "Q4_K_M", "Q5_K_M", "Q6_K"),
]


def quantise(source, target, dtype, *flags):
    subprocess.run(["llama-quantize", *flags, source, target, dtype], check=True, capture_output=True)


def false_alarms(cli, source, copy):
    for sides in ((source, copy), (copy, source)):
        done = subprocess.run(
            [cli, "compare", *sides, "--verdict", "--json"], capture_output=True, check=False
        )
        answer = json.loads(done.stdout)
        if answer["verdict"] != "faithful":
            yield answer["headline"]


def main():
    cli, source, bf16, imatrix = sys.argv[1:]
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        f16, copy = Path(folder, "f16.gguf"), Path(folder, "copy.gguf")
        quantise(bf16, f16, "F16")
        for start, dtype, flags in itertools.product((Path(bf16), f16), TYPES, ([], ["--imatrix", imatrix])):
            quantise(start, copy, dtype, *flags)
            alarms = list(false_alarms(cli, source, copy))
            failures += bool(alarms)
            print(start.name, dtype, *flags[:1], alarms[0] if alarms else "is faithful", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
