"""Writes effects.txt: what each key of a config does, for the model types that the family files name.

It changes one key at a time in a tiny model, and sees whether the tensors or the output change with it.
Needs transformers and torch.
"""

import argparse
import copy
import dataclasses
import inspect
import json
import re
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
import transformers
from make_defaults import FOLDER, keys_read_by_code, modeling_source
from transformers import CONFIG_MAPPING, AutoModel, AutoModelForCausalLM, PreTrainedConfig, PreTrainedModel
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

Settings = dict[str, Any]
Shapes = dict[str, torch.Size]

HEADING = f"""\
# Written by make_effects.py from transformers {transformers.__version__}, with a section for each model_type.
# Another value for a key after "tensors" gives other tensors, and after "output" only another output.
# The model's code never reads the keys after "unused".
"""
SAFE_SIZES = {"num_experts": 4, "moe_intermediate_size": 5, "kv_lora_rank": 8, "head_dim": 6}
LENGTH = 20
MOST_PARAMETERS = 5_000_000
# Two activations that differ by less than this are the same but for rounding.
LEAST_CHANGE = 1e-4


def build(model_type: str, settings: Settings) -> PreTrainedModel:
    config = CONFIG_MAPPING[model_type](**copy.deepcopy(settings))
    writes_text = model_type in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and "bert" not in model_type
    maker = AutoModelForCausalLM if writes_text else AutoModel
    options = {"attn_implementation": "eager", "experts_implementation": "eager", "dtype": torch.float32}
    with torch.device("meta"):
        if maker.from_config(config, **options).num_parameters() > MOST_PARAMETERS:
            raise ValueError("a size was left at its default")
    model: PreTrainedModel = maker.from_config(config, **options)
    for name, weight in model.named_parameters():
        torch.manual_seed(zlib.crc32(name.encode()))
        is_gain = weight.dim() == 1 and not name.endswith("bias")
        weight.data.normal_(1 if is_gain else 0, 0.3)
    return model.eval()


def shapes_of(model: PreTrainedModel) -> Shapes:
    return {name: weight.shape for name, weight in model.named_parameters()}


def output_of(model: PreTrainedModel) -> torch.Tensor:
    ids = torch.arange(LENGTH)[None] ** 2 % 7
    inputs = {"decoder_input_ids": ids} if model.config.is_encoder_decoder else {}
    with torch.no_grad():
        output: torch.Tensor = model(input_ids=ids, use_cache=False, **inputs)[0]
    return output


def other_values(value: object) -> list[object]:
    if value is None:
        return [3, 0.5, True, [0]]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [value + 1, value * 2, value // 2]
    if isinstance(value, float):
        return [value * 2 + 0.5, value / 2, 1e-9]
    if isinstance(value, list | tuple):
        return [
            list(value[::-1]),
            [*value[1:], 0],
            [2 * each for each in value],
            list(value[:1]) * len(value),
        ]
    return (
        ["relu", "silu", "group_limited_greedy", "sum", "softmax", "sigmoid", "none"]
        if isinstance(value, str)
        else []
    )


class Trial:
    def __init__(self, model_type: str, settings: Settings) -> None:
        self.model_type = model_type
        self.settings = settings
        self.model = build(model_type, settings)
        self.output = output_of(self.model)

    def effect_of_value(self, key: str, value: object) -> str | None:
        try:
            model = build(self.model_type, self.settings | {key: value})
            if shapes_of(model) != shapes_of(self.model):
                return "tensors"
            change = (output_of(model) - self.output).norm() / self.output.norm()
        except Exception:  # Each class refuses a value in a way of its own.
            return None
        return "output" if change > LEAST_CHANGE else None

    def is_unused(self, key: str) -> bool:
        """The cache, the masks and RoPE are shared code, which reads keys too."""
        shared = [transformers.masking_utils, transformers.cache_utils, transformers.modeling_rope_utils]
        config_class = type(self.model.config)
        methods = [each for each in vars(config_class).values() if inspect.isfunction(each)]
        own_code = [each for each in methods if each.__code__.co_filename == inspect.getfile(config_class)]
        properties = [each.fget for each in vars(config_class).values() if isinstance(each, property)]
        code = modeling_source(config_class) + "".join(map(inspect.getsource, shared + own_code + properties))
        names = [key, *(alias for alias, own in config_class.attribute_map.items() if own == key)]
        return not any(re.search(rf"\b{name}\b", code) for name in names)

    def effect_of(self, key: str) -> str | None:
        value = self.settings.get(key, vars(self.model.config).get(key))
        effects = (self.effect_of_value(key, other) for other in other_values(value) if other != value)
        return next(filter(None, effects), "unused" if self.is_unused(key) else None)

    def section(self) -> str:
        config_class = type(self.model.config)
        of_any_model = {field.name for field in dataclasses.fields(PreTrainedConfig)}
        keys = {field.name for field in dataclasses.fields(config_class)} | keys_read_by_code(config_class)
        effects = {key: self.effect_of(key) for key in sorted(keys - of_any_model)}
        rows = [
            " ".join([effect, *(key for key in effects if effects[key] == effect)])
            for effect in ("tensors", "output", "unused")
        ]
        return "\n".join([f"[{self.model_type}]", *rows, ""])


def tiny_configs(folder: Path, family: str) -> Iterator[Settings]:
    for path in sorted(folder.glob(f"{family}/*/source/config.json")):
        config = json.loads(path.read_text())
        yield config.get("text_config", config)


def first_trial(model_type: str, configs: list[Settings]) -> Trial | None:
    """A type with no model of its own takes the sizes of another in its family."""
    own = [config for config in configs if config["model_type"] == model_type]
    borrowed = [
        {key: value for key, value in config.items() if type(value) in kinds}
        for kinds in ((int,), (int, dict, list))
        for config in configs
    ]
    # Some classes have a large default for these, or refuse an odd value.
    borrowed += [settings | SAFE_SIZES for settings in borrowed]
    for settings in own + borrowed:
        try:
            return Trial(model_type, {key: value for key, value in settings.items() if key != "model_type"})
        except Exception:  # The next config may suit it better.
            continue
    return None


def sections(folder: Path) -> Iterator[str]:
    for path in sorted((FOLDER.parent / "families").glob("*.map")):
        configs = list(tiny_configs(folder, path.stem))
        types = " ".join(re.findall(r"^model_types (.*)", path.read_text(), re.MULTILINE)).split()
        for model_type in filter(CONFIG_MAPPING.__contains__, types):
            if trial := first_trial(model_type, configs):
                yield trial.section()
            else:
                print(f"no tiny {model_type} runs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the folder that tests/data/make_families.py --keep leaves")
    folder = parser.parse_args().models
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    torch.set_num_threads(1)
    (FOLDER / "effects.txt").write_text("\n".join([HEADING, *sections(folder)]))


if __name__ == "__main__":
    main()
