"""Writes transformers.txt and peft.txt: what those libraries take for a key that a config leaves out.

Needs transformers and peft.
"""

import dataclasses
import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import peft
import transformers
from transformers import CONFIG_MAPPING, PreTrainedConfig

ConfigClass = type[PreTrainedConfig]
Defaults = dict[str, object]

FOLDER = Path(__file__).parent
PEFT_CLASSES = {
    "lora": peft.LoraConfig,
    "adalora": peft.AdaLoraConfig,
    "loha": peft.LoHaConfig,
    "lokr": peft.LoKrConfig,
}
# No default has this value, and most numbers of heads divide it.
MARKER = 71 * 7680
UNKNOWN = "?"
# Older configs have these at the top, and newer ones in rope_parameters.
ROPE_KEYS_AT_TOP = ("rope_theta", "partial_rotary_factor")


def instance_of(config_class: ConfigClass, **settings: object) -> PreTrainedConfig | None:
    try:
        return config_class(**settings)
    except Exception:  # Each class refuses in a way of its own.
        return None


def is_word(value: object) -> bool:
    """Whether a row can hold it. An object is compared key by key, and so has no default as a whole."""
    try:
        return not isinstance(value, dict) and " " not in word_of(value)
    except TypeError:
        return False


def word_of(value: object) -> str:
    return value if isinstance(value, str) and value else json.dumps(value, separators=(",", ":"))


def declared_defaults(config_class: type) -> Defaults:
    plain = {field.name: field.default for field in dataclasses.fields(config_class)}
    return {key: value if is_word(value) else UNKNOWN for key, value in plain.items()}


def modeling_source(config_class: ConfigClass) -> str:
    folder = Path(inspect.getfile(config_class)).parent
    return "".join(path.read_text() for path in folder.glob("modeling_*.py"))


def keys_read_by_code(config_class: ConfigClass) -> set[str]:
    """Besides those that it declares, a class may take keys that its code merely asks for."""
    own = inspect.getsource(config_class)
    asked_of_config = r'(?:get|has)attr\(\s*(?:self\.)?\w*config,\s*"(\w+)"'
    asked_of_self = r'(?:kwargs\.(?:pop|get)\(\s*|(?:get|has)attr\(self, )"(\w+)"'
    keys = {*re.findall(asked_of_config, modeling_source(config_class)), *re.findall(asked_of_self, own)}
    keys |= {*re.findall(r'"(\w+)" in kwargs', own)}
    keys |= {key for key in ROPE_KEYS_AT_TOP if key in own + modeling_source(config_class)}
    return {key for key in keys if not key.startswith("_")} - set(config_class.attribute_map)


def rope_defaults(config: PreTrainedConfig) -> Defaults:
    rope = vars(config).get("rope_parameters") or {}
    theta = config.default_theta
    if isinstance(theta, dict) and "local" in theta:
        return {"rope_theta": theta["global"], "rope_local_base_freq": theta["local"]}
    of_full_layers = rope.get("full_attention") or rope
    defaults = {key: of_full_layers[key] for key in ROPE_KEYS_AT_TOP if of_full_layers.get(key)}
    if "full_attention" in rope and "partial_rotary_factor" in defaults:
        # It holds only as a part of the class's own rope_parameters.
        share = defaults.pop("partial_rotary_factor")
        defaults["rope_parameters.full_attention.partial_rotary_factor"] = share
    if rope.get("rope_type", "default") != "default":
        scaling = {key: value for key, value in rope.items() if key not in ROPE_KEYS_AT_TOP}
        defaults |= {f"rope_parameters.{key}": value for key, value in scaling.items()}
    return defaults


def worked_out_keys(config_class: ConfigClass, declared: Defaults, defaults: Defaults) -> set[str]:
    """Those whose value follows that of a size or a flag."""
    keys = set()
    for changed, value in declared.items():
        if not isinstance(value, int):
            continue
        is_flag = isinstance(value, bool)
        variant = instance_of(config_class, **{changed: not value if is_flag else 2 * value})
        if variant is None:
            continue
        moved = {key for key in defaults if key != changed and vars(variant).get(key) != defaults[key]}
        # A flag such as use_sliding_window only switches a declared default off.
        keys |= {key for key in moved if not is_flag or declared.get(key) is None}
    return keys


def model_defaults(config_class: ConfigClass, config: PreTrainedConfig) -> Defaults:
    of_any_model = declared_defaults(PreTrainedConfig)
    declared = {
        key: value for key, value in declared_defaults(config_class).items() if key not in of_any_model
    }
    defaults = {
        key: value
        for key, value in vars(config).items()
        if key not in of_any_model and not key.startswith("_") and is_word(value)
    }
    for key in worked_out_keys(config_class, declared, defaults):
        del defaults[key]
    switched_off = [key for key, value in defaults.items() if value is None and declared.get(key)]
    defaults |= {key: declared[key] for key in switched_off}
    taken = {*declared, *keys_read_by_code(config_class), *vars(config)} - set(of_any_model)
    unknown = {key: UNKNOWN for key in sorted(taken) if not key.startswith("_")}
    return unknown | defaults | rope_defaults(config)


def text_model_defaults(config_class: ConfigClass, text_type: str) -> Defaults:
    """Those that the class around a text model gives it in place of its own."""
    outer = instance_of(config_class, text_config={"model_type": text_type})
    alone = instance_of(CONFIG_MAPPING[text_type]) if text_type in CONFIG_MAPPING else None
    if outer is None or alone is None:
        return {}
    within = vars(outer.text_config) | rope_defaults(outer.text_config)
    own = vars(alone) | rope_defaults(alone)
    imposed = {key: value for key, value in within.items() if key in own and value != own[key]}
    return {
        f"text_config.{key}": value
        for key, value in imposed.items()
        if isinstance(value, int | float) or key.endswith("_token_id")
    }


def aliases_of(config_class: ConfigClass, defaults: Defaults) -> Iterator[tuple[str, str]]:
    """The class lists some. Older spellings show only in its code, so each key there is tried."""
    yield from config_class.attribute_map.items()
    for key in sorted(set(re.findall(r'kwargs\.(?:pop|get)\(\s*"(\w+)"', inspect.getsource(config_class)))):
        config = instance_of(config_class, **{key: MARKER})
        yield from (
            (key, own)
            for own in defaults
            if own != key and config is not None and vars(config).get(own) == MARKER
        )


def section(name: str, defaults: Defaults, aliases: dict[str, str]) -> str:
    rows = [f"{key} {word_of(value)}" for key, value in defaults.items() if key not in aliases]
    rows += [f"{alias} = {key}" for alias, key in aliases.items() if key in defaults]
    return "\n".join([f"[{name}]", *rows, ""])


def sections_of_transformers() -> Iterator[str]:
    for name, config_class in sorted(CONFIG_MAPPING.items()):
        config = instance_of(config_class)
        if config is None:
            continue
        text_type = getattr(vars(config).get("text_config"), "model_type", None)
        defaults = model_defaults(config_class, config)
        if text_type:
            defaults |= {"text_config.model_type": text_type} | text_model_defaults(config_class, text_type)
        yield section(name, defaults, dict(aliases_of(config_class, defaults)))


def write(library: ModuleType, key_of_type: str, sections: list[str]) -> None:
    source = f"{library.__name__} {library.__version__}"
    heading = (
        f"# Written by make_defaults.py from {source}, with a section for each {key_of_type}.\n"
        '# A row gives a key that the class takes and its default, or "?" where that is worked out.\n'
        '# "A = B" says that A is another name for the key B.\n'
    )
    (FOLDER / f"{library.__name__}.txt").write_text("\n".join([heading, *sections]))


def main() -> None:
    write(transformers, "model_type", list(sections_of_transformers()))
    write(
        peft, "peft_type", [section(name, declared_defaults(each), {}) for name, each in PEFT_CLASSES.items()]
    )


if __name__ == "__main__":
    main()
