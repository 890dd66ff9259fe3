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
# their mean squared error: first of the plain error, and then of the weighted one. Each is a multiple of
# ffn_down's, and the lower median of the models that have the kind. An embedding that is also the output
# counts as `output`.

[sensitivities]
"""


class Trial:
    def __init__(self, cli: str, programs: Path, text: str, model: Path, folder: Path) -> None:
        self.cli, self.programs, self.model = cli, programs, model
        self.imatrix, self.copy = folder / "imatrix.gguf", folder / "copy.gguf"
        self.run("llama-imatrix", "-m", model, "-f", text, "-o", self.imatrix, "--chunks", "2")

    def run(self, program: str, *arguments: str | Path) -> None:
        subprocess.run([self.programs / program, *arguments], check=True, capture_output=True)

    def ask(self, *arguments: str | Path) -> dict[str, Any]:
        answer = subprocess.run([self.cli, *arguments, "--json"], capture_output=True, check=False)
        return dict(json.loads(answer.stdout))

    def kl_with(self, *flags: str) -> float:
        self.run("llama-quantize", "--imatrix", self.imatrix, *flags, self.model, self.copy, "Q8_0")
        return float(self.ask("probe", self.model, self.copy)["models"][1]["kl_mean"])

    def mean_squared_errors(self, pattern: str) -> list[float]:
        """The plain one and the weighted one. An embedding has no importance, so there they are the same."""
        pairs = self.ask("compare", self.model, self.copy, "--imatrix", self.imatrix)["pairs"]
        chosen = [pair for pair in pairs if re.search(pattern, pair["a"])]
        measures = ("rel_rmse", "weighted_rel_rmse")
        return [
            statistics.mean((pair[each] or pair["rel_rmse"]) ** 2 for pair in chosen) for each in measures
        ]

    def sensitivities(self) -> dict[str, list[float]]:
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
                found[kind] = [(kl - calm) / error for error in self.mean_squared_errors(pattern)]
        units = found["ffn_down"]
        return {
            kind: [value / unit for value, unit in zip(both, units, strict=True)]
            for kind, both in found.items()
        }


def main(cli: str, programs: str, text: str, *models: str) -> None:
    by_kind: dict[str, list[list[float]]] = {}
    for model in models:
        with tempfile.TemporaryDirectory() as folder:
            for kind, both in (
                Trial(cli, Path(programs), text, Path(model), Path(folder)).sensitivities().items()
            ):
                by_kind.setdefault(kind, []).append(both)
    rows = []
    for kind, of_models in by_kind.items():
        plain, weighted = map(statistics.median_low, zip(*of_models, strict=True))
        rows.append(f"{kind} {plain:.2g} {weighted:.2g}\n")
    heading = HEADING.format(models=", ".join(Path(model).stem for model in models))
    Path(__file__).with_name("sensitivities.txt").write_text(heading + "".join(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
