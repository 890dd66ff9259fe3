"""Trains a LoRA on a real model, merges it, and has PEFT apply the adapter that `compare` recovers.

Usage: check_saved_lora.py TENSORLOUPE_CLI MODEL_FOLDER SCRATCH_FOLDER. It needs torch, transformers and peft.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer

RANK = 8
STEPS = 20
TOKENS_PER_STEP = 96


def load(folder):
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


def train_and_merge(folder):
    torch.manual_seed(0)
    text = (Path(__file__).parents[2] / "LICENSE").read_text()
    ids = AutoTokenizer.from_pretrained(folder)(text[:20000], return_tensors="pt").input_ids
    model = get_peft_model(load(folder), LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear"))
    optimizer = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], lr=2e-4)
    for batch in ids.split(TOKENS_PER_STEP, dim=1)[:STEPS]:
        model(batch, labels=batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return model.merge_and_unload()


def squared_distance(a, b):
    return sum(((a[name] - b[name]).double() ** 2).sum().item() for name in a)


def main(cli, folder, scratch):
    merged = train_and_merge(folder)
    base = load(folder).state_dict()
    wanted = {name: weight.clone() for name, weight in merged.state_dict().items()}
    for dtype in (torch.float32, torch.bfloat16):
        copy, adapter = (scratch / f"{name}-{dtype}".replace("torch.", "") for name in ("merged", "adapter"))
        shutil.rmtree(adapter, ignore_errors=True)
        merged.to(dtype).save_pretrained(copy)
        command = [cli, "compare", folder, copy, "--json", "--save-lora", adapter]
        answer = json.loads(subprocess.run(command, capture_output=True).stdout)
        applied = PeftModel.from_pretrained(load(folder), adapter).merge_and_unload().state_dict()
        restored = 1 - squared_distance(applied, wanted) / squared_distance(base, wanted)
        print(f"{dtype}: {answer['headline']}\n  PEFT restores {restored:.2%}; {answer['saved_lora']}")

        relation = answer["relation"]
        assert relation["kind"] == "low_rank"
        assert relation["rank"] == RANK or (dtype == torch.bfloat16 and relation["least_rank"] <= RANK)
        assert restored >= 0.95 or dtype == torch.bfloat16


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
