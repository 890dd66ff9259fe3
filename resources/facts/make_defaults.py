"""Writes transformers.txt and peft.txt: what those libraries take for a key that a config leaves out.

It covers the model types that the family files name, and those that have a text model within them. Of the
other types it gives only the RoPE base.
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
Defaults = dict[str, int | float | str]

FOLDER = Path(__file__).parent
PEFT_CLASSES = {
    "lora": peft.LoraConfig,
    "adalora": peft.AdaLoraConfig,
    "loha": peft.LoHaConfig,
    "lokr": peft.LoKrConfig,
}
# No default has this value, and most numbers of heads divide it.
MARKER = 71 * 7680


def types_of_families() -> set[str]:
    text = "\n".join(path.read_text() for path in (FOLDER.parent / "families").glob("*.map"))
    return {name for line in re.findall(r"^model_types (.*)", text, re.MULTILINE) for name in line.split()}


def instance_of(config_class: ConfigClass, **settings: object) -> PreTrainedConfig | None:
    try:
        return config_class(**settings)
    except Exception:  # Each class refuses in a way of its own.
        return None


def declared_defaults(config_class: ConfigClass) -> Defaults:
    """Only numbers, flags and words. A class works out the others from what is stated."""
    plain = {field.name: field.default for field in dataclasses.fields(config_class)}
    return {
        key: value
        for key, value in plain.items()
        if isinstance(value, int | float) or (isinstance(value, str) and re.fullmatch(r"\S+", value))
    }


def rope_defaults(config: PreTrainedConfig) -> Defaults:
    theta = config.default_theta
    if isinstance(theta, dict) and "local" in theta:
        return {"rope_theta": theta["global"], "rope_local_base_freq": theta["local"]}
    rope = vars(config).get("rope_parameters") or {}
    base = (rope.get("full_attention") or rope).get("rope_theta")
    return {"rope_theta": base} if base else {}


def model_defaults(config_class: ConfigClass, config: PreTrainedConfig) -> Defaults:
    of_any_model = declared_defaults(PreTrainedConfig)
    declared = {
        key: value for key, value in declared_defaults(config_class).items() if key not in of_any_model
    }
    # A class may overrule what it declares, or work it out from another size.
    defaults = {key: value for key, value in declared.items() if vars(config).get(key) == value}
    for size in (key for key, value in declared.items() if type(value) is int):
        if grown := instance_of(config_class, **{size: 2 * declared[size]}):
            defaults = {
                key: value for key, value in defaults.items() if key == size or vars(grown).get(key) == value
            }
    return defaults | rope_defaults(config)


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
        f"text_config.{key}": json.dumps(value, separators=(",", ":"))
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
    rows = [
        f"{key} {value if isinstance(value, str) else json.dumps(value)}" for key, value in defaults.items()
    ]
    rows += [f"{alias} = {key}" for alias, key in aliases.items() if key in defaults]
    return "\n".join([f"[{name}]", *rows, ""])


def sections_of_transformers() -> Iterator[str]:
    wanted = types_of_families()
    for name, config_class in sorted(CONFIG_MAPPING.items()):
        config = instance_of(config_class)
        if config is None:
            continue
        text_type = getattr(vars(config).get("text_config"), "model_type", None)
        if name in wanted or text_type in wanted:
            defaults = model_defaults(config_class, config)
        else:
            defaults = rope_defaults(config)
        if text_type:
            defaults |= {"text_config.model_type": text_type} | text_model_defaults(config_class, text_type)
        if defaults:
            yield section(name, defaults, dict(aliases_of(config_class, defaults)))


def write(library: ModuleType, key_of_type: str, sections: list[str]) -> None:
    source = f"{library.__name__} {library.__version__}"
    heading = (
        f"# Written by make_defaults.py from {source}, with a section for each {key_of_type}.\n"
        '# A row gives a key and its default. "A = B" says that A is another name for the key B.\n'
    )
    (FOLDER / f"{library.__name__}.txt").write_text("\n".join([heading, *sections]))


def main() -> None:
    write(transformers, "model_type", list(sections_of_transformers()))
    write(
        peft, "peft_type", [section(name, declared_defaults(each), {}) for name, each in PEFT_CLASSES.items()]
    )


if __name__ == "__main__":
    main()
