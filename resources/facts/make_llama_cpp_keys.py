"""Writes llama_cpp_keys.txt: the keys of a GGUF that llama.cpp reads, and those without which it refuses one.

It goes by llama.cpp's source, in which each architecture has a class that loads its settings.
"""

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path

HEADING = """\
# Written by make_llama_cpp_keys.py, with a section for each architecture and one for what holds for any.
# The keys follow the architecture's name. It refuses a file that lacks one that it needs.
"""
# A call that is a whole statement of the function itself, and is not marked as optional.
UNCONDITIONAL_CALL = re.compile(r"^    ml\.get_(?:key|arr)\w*\s*\(\s*(LLM_KV_\w+)([^;]*)\);", re.MULTILINE)
ANY_CALL = re.compile(r"get_(?:key|arr)\w*\s*\(\s*(LLM_KV_\w+)")
OPTIONAL = re.compile(r",\s*(?:false|0\.0f)\s*$")


@dataclass
class Keys:
    read: set[str] = field(default_factory=set)
    needed: set[str] = field(default_factory=set)


def code_of(path: Path) -> str:
    return re.sub(r"//[^\n]*|/\*.*?\*/", "", path.read_text(), flags=re.DOTALL)


def body_of(function: str, code: str) -> str:
    found = re.search(rf"^\w[^\n]*\b{function}\(.*?^}}", code, re.DOTALL | re.MULTILINE)
    return found[0] if found else ""


class Source:
    def __init__(self, root: Path) -> None:
        folder = root / "src"
        constants = (root / "gguf-py" / "gguf" / "constants.py").read_text()
        self.written_keys = set(re.findall(r'= "\{arch\}\.([^"{]+)"', constants))
        tables = code_of(folder / "llama-arch.cpp")
        self.key_names = dict(re.findall(r'\{\s*(LLM_KV_\w+),\s*"(?:%s\.)?([^"]+)"', tables))
        self.architectures = dict(re.findall(r'\{\s*(LLM_ARCH_\w+),\s*"([^"(]+)"', tables))
        self.common = code_of(folder / "llama-model.cpp")
        self.models = "\n".join(code_of(path) for path in sorted((folder / "models").iterdir()))
        self.parents = dict(re.findall(r"struct (llama_model_\w+) : public (llama_model_\w+)", self.models))

    def keys_in(self, function: str) -> Keys:
        if "load_swa_pattern(" in function:
            function += body_of("llama_model_base::load_swa_pattern", self.common).replace("    ", "\t")
        calls = UNCONDITIONAL_CALL.findall(function)
        return Keys(
            read={self.key_names[symbol] for symbol in ANY_CALL.findall(function)},
            needed={self.key_names[symbol] for symbol, rest in calls if not OPTIONAL.search(rest)},
        )

    def keys_of_any(self) -> Keys:
        keys = self.keys_in(body_of("llama_model_base::load_hparams", self.common))
        keys.read |= self.keys_in(body_of("llama_model_base::load_hparams_hadamard", self.common)).read
        keys.read -= {key for key in keys.read if key.startswith("general.")}
        return keys

    def keys_of_class(self, name: str) -> Keys:
        settings = body_of(f"{name}::load_arch_hparams", self.models)
        parent = self.parents.get(name, "llama_model_base")
        keys = self.keys_in(settings)
        inherits = not settings or f"{parent}::load_arch_hparams" in settings
        if inherits and parent != "llama_model_base":
            inherited = self.keys_of_class(parent)
            keys = Keys(keys.read | inherited.read, keys.needed | inherited.needed)
        keys.read |= self.keys_in(body_of(f"{name}::load_arch_tensors", self.models)).read
        # This class runs RMS norms without loading their epsilon, which a converter must still not change.
        if name == "llama_model_qwen2vl":
            keys.read.add("attention.layer_norm_rms_epsilon")
        return keys

    def classes(self) -> dict[str, str]:
        """By the name of each architecture."""
        found: dict[str, str] = {}
        for cases, name in re.findall(
            r"((?:case LLM_ARCH_\w+:\s*)+)return new (llama_model_\w+)", self.common
        ):
            found |= {self.architectures[symbol]: name for symbol in re.findall(r"LLM_ARCH_\w+", cases)}
        # A projector is loaded by another library.
        del found["clip"]
        return found


def section(name: str, keys: Keys) -> str:
    rows = [["needs", *sorted(keys.needed)], ["reads", *sorted(keys.read - keys.needed)]]
    return "\n".join([f"[{name}]", *(" ".join(row) for row in rows), ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_cpp", type=Path, help="the folder of llama.cpp's source")
    source = Source(parser.parse_args().llama_cpp)
    all_keys = " ".join(sorted({*source.key_names.values(), *source.written_keys}))
    sections = [f"[all keys]\n{all_keys}\n", section("any architecture", source.keys_of_any())]
    sections += [section(name, source.keys_of_class(each)) for name, each in sorted(source.classes().items())]
    Path(__file__).with_name("llama_cpp_keys.txt").write_text("\n".join([HEADING, *sections]))


if __name__ == "__main__":
    main()
