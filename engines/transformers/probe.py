"""Runs a model in transformers, in F32, and saves its logits and what leaves each layer.

docs/running.md describes the exchange. torch is imported late, so that asking for the version is quick.
"""

from __future__ import annotations

import json
import os
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module
    from transformers import PreTrainedModel

FEED_FORWARD_NAMES = ("mlp", "feed_forward", "block_sparse_moe", "ffn")


def refuse_network(event: str, _arguments: tuple[object, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise PermissionError("a probe uses no network")


def link_model(weights: Path, folder: Path) -> None:
    """Links only the config and these weights, so transformers takes no others and sees no code."""
    folder.mkdir()
    (folder / "config.json").symlink_to(weights.parent / "config.json")
    is_index = weights.suffix == ".json"
    shards = set(json.loads(weights.read_bytes())["weight_map"].values()) if is_index else set()
    for shard in shards:
        if Path(shard).name != shard:
            raise ValueError(f"the index names {shard}, which is not beside it")
        (folder / shard).symlink_to(weights.parent / shard)
    is_safetensors = min(shards, default=weights.name).lower().endswith(".safetensors")
    name = "model.safetensors" if is_safetensors else "pytorch_model.bin"
    (folder / (f"{name}.index.json" if is_index else name)).symlink_to(weights)


def load(folder: Path) -> PreTrainedModel:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"trust_remote_code": False, "local_files_only": True}
    config = transformers.AutoConfig.from_pretrained(folder, **safely)
    if config.is_encoder_decoder:
        raise ValueError("a model with an encoder is not run")
    # A model that also sees pictures is given text alone.
    writes_text = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    if not writes_text and type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        raise ValueError(f"it has no class that writes text for {config.model_type}")
    loader = transformers.AutoModelForCausalLM if writes_text else transformers.AutoModelForImageTextToText
    # A config may name a kernel on the Hub for its attention, and only the plain one caps scores.
    model, loading = loader.from_pretrained(
        folder,
        dtype=torch.float32,
        attn_implementation="eager",
        weights_only=True,
        output_loading_info=True,
        ignore_mismatched_sizes=True,
        **safely,
    )
    if missing := sorted(loading["missing_keys"]):
        raise ValueError(f"it lacks {missing[0]}, which would be filled with random values")
    if mismatched := sorted(loading["mismatched_keys"]):
        name, stored, wanted = mismatched[0]
        raise ValueError(f"{name} is {list(stored)}, where the config gives {list(wanted)}")
    return model.eval()


def layers_of(model: PreTrainedModel) -> list[Module]:
    import torch

    count = getattr(model.config.get_text_config(), "num_hidden_layers", None)
    for part in (model.get_decoder(), model):
        for module in part.modules():
            if isinstance(module, torch.nn.ModuleList) and len(module) == count:
                return list(module)
    return []


class Recorder:
    """Saves the residual stream before the first layer, after each, and between a layer's two halves."""

    def __init__(self, layers: list[Module], tokens: int, folder: Path) -> None:
        self.layer_count, self.tokens, self.folder = len(layers), tokens, folder
        self.layer_input: Tensor | None = None
        self.norm_input: Tensor | None = None
        self.norm_output: Tensor | None = None
        for number, layer in enumerate(layers):
            layer.register_forward_pre_hook(partial(self.enter_layer, number), with_kwargs=True)
            layer.register_forward_hook(partial(self.leave_layer, number))
            for name, part in layer.named_children():
                if "Norm" in type(part).__name__:
                    part.register_forward_hook(self.leave_norm)
                elif name in FEED_FORWARD_NAMES:
                    part.register_forward_pre_hook(partial(self.enter_feed_forward, number))

    def save(self, name: str, values: Tensor) -> None:
        import numpy as np

        if values.numel() == self.tokens * values.shape[-1]:
            np.save(self.folder / f"{name}.npy", values.reshape(self.tokens, -1).float().numpy())

    def enter_layer(
        self, number: int, _layer: object, inputs: tuple[Tensor, ...], named: dict[str, Any]
    ) -> None:
        self.layer_input = inputs[0] if inputs else named["hidden_states"]
        if number == 0:
            self.save("embedding", self.layer_input)

    def leave_norm(self, _norm: object, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        self.norm_input, self.norm_output = inputs[0], output

    def enter_feed_forward(self, number: int, _part: object, inputs: tuple[Tensor, ...]) -> None:
        if not inputs:
            return
        stream = self.norm_input if inputs[0] is self.norm_output else inputs[0]
        # Where the two halves run side by side, nothing lies between them.
        if stream is not None and stream is not self.layer_input:
            self.save(f"layers.{number}.attention", stream)

    def leave_layer(
        self, number: int, _layer: object, _inputs: object, output: Tensor | tuple[Tensor, ...]
    ) -> None:
        self.save(f"layers.{number}.output", output[0] if isinstance(output, tuple | list) else output)
        print((number + 1) / self.layer_count, flush=True)


def run(weights: Path, ids: list[int], folder: Path, threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
    link_model(weights, Path("model"))
    model = load(Path("model").absolute())
    vocabulary = model.get_input_embeddings().num_embeddings
    if max(ids) >= vocabulary:
        raise ValueError(f"its {vocabulary} tokens lack the id {max(ids)}")
    recorder = Recorder(layers_of(model), len(ids), folder)
    with torch.no_grad():
        recorder.save("logits", model(torch.tensor([ids]), use_cache=False).logits)


def main(arguments: list[str]) -> int:
    print("transformers", version("transformers"), flush=True)
    if not arguments:
        return 0
    weights, ids_file, folder, threads = arguments
    os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "USE_HUB_KERNELS": "0"}
    os.environ["TMPDIR"] = os.getcwd()
    sys.addaudithook(refuse_network)
    try:
        run(
            Path(weights),
            [int(word) for word in Path(ids_file).read_text().split()],
            Path(folder),
            int(threads),
        )
    except Exception as failure:
        cause = " ".join(
            str(failure).replace(str(Path("model").absolute()), str(Path(weights).parent)).split()
        )
        print(
            cause if isinstance(failure, ValueError | OSError) else f"{type(failure).__name__}: {cause}",
            file=sys.stderr,
        )
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
