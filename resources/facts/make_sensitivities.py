"""Writes sensitivities.txt: how much of a model's KL each kind of weight causes, for the same error.

Usage: make_sensitivities.py TENSORLOUPE_CLI LLAMA_CPP_PROGRAMS CALIBRATION_TEXT MODEL_BF16.gguf...

Each kind in turn is quantised to Q4_0 while the rest stay in Q8_0. The llama.cpp engine must be set up.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

IN_LAYERS = ("attn_q", "attn_k", "attn_v", "attn_qkv", "attn_output", "ffn_gate", "ffn_up", "ffn_down")
HEADING = """\
# Written by make_sensitivities.py from {models}.
# A row gives a kind of weight by its name in a GGUF, and the KL that those cause together for each unit of
# their mean squared error, as a multiple of ffn_down's. It is the lower median of the models that have it.
# An embedding that is also the output counts as `output`.

[sensitivities]
"""


class Trial:
    def __init__(self, cli: str, programs: Path, text: str, model: Path, folder: Path) -> None:
        self.cli, self.programs, self.model = cli, programs, model
        self.imatrix, self.copy = folder / "imatrix.gguf", folder / "copy.gguf"
        self.run("llama-imatrix", "-m", model, "-f", text, "-o", self.imatrix, "--chunks", "2")

    def run(self, program: str, *arguments: str | Path) -> None:
        subprocess.run([self.programs / program, *arguments], check=True, capture_output=True)

    def ask(self, *arguments: str | Path) -> Any:
        return json.loads(subprocess.run([self.cli, *arguments, "--json"], capture_output=True, check=False).stdout)

    def kl_with(self, *flags: str) -> float:
        self.run("llama-quantize", "--imatrix", self.imatrix, *flags, self.model, self.copy, "Q8_0")
        return float(self.ask("probe", self.model, self.copy)["models"][1]["kl_mean"])

    def mean_squared_error(self, pattern: str) -> float:
        pairs = self.ask("compare", self.model, self.copy, "--imatrix", self.imatrix)["pairs"]
        errors = [pair["weighted_rel_rmse"] or pair["rel_rmse"] for pair in pairs if re.search(pattern, pair["a"])]
        return float(statistics.mean(error**2 for error in errors))

    def sensitivities(self) -> dict[str, float]:
        names = [tensor["name"] for tensor in self.ask("info", self.model)["tensors"]]
        cases = {kind: (rf"\.{kind}(_exps)?\.weight", "--tensor-type") for kind in IN_LAYERS}
        embedding = ("^token_embd", "--token-embedding-type")
        if "output.weight" in names:
            cases |= {"token_embd": embedding, "output": (r"^output\.", "--output-tensor-type")}
        else:
            cases["output"] = embedding
        calm = self.kl_with()
        found = {}
        for kind, (pattern, flag) in cases.items():
            if any(re.search(pattern, name) for name in names):
                kl = self.kl_with(flag, f"{pattern}=q4_0" if flag == "--tensor-type" else "q4_0")
                found[kind] = (kl - calm) / self.mean_squared_error(pattern)
        return {kind: value / found["ffn_down"] for kind, value in found.items()}


def main(cli: str, programs: str, text: str, *models: str) -> None:
    by_kind: dict[str, list[float]] = {}
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            for kind, value in Trial(cli, Path(programs), text, Path(model), Path(folder)).sensitivities().items():
                print(Path(model).stem, kind, f"{value:.2g}", flush=True)
                by_kind.setdefault(kind, []).append(value)
    rows = [f"{kind} {statistics.median_low(values):.2g}\n" for kind, values in by_kind.items()]
    heading = HEADING.format(models=", ".join(Path(model).stem for model in models))
    Path(__file__).with_name("sensitivities.txt").write_text(heading + "".join(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
