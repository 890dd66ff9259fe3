"""Writes unloaded.txt: the tensors that each model class of transformers drops or never quantises.

It reads the classes' source, since importing all of them takes minutes. Needs transformers.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

import transformers

DROPPED = "_keys_to_ignore_on_load_unexpected"
KEPT_WIDE = "_keep_in_fp32_modules"
HEADING = f"""\
# Written by make_unloaded.py from transformers {transformers.__version__}.
# A row gives a class, and regular expressions of which one occurs in the name of each tensor that it drops,
# or of each module that it never quantises.
"""


def stated_patterns(model_class: ast.ClassDef, attribute: str) -> list[str] | None:
    for statement in model_class.body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == attribute:
            items = statement.value.elts if isinstance(statement.value, ast.List | ast.Set) else []
            return [str(item.value) for item in items if isinstance(item, ast.Constant)]
    return None


def rows_of(path: Path, attribute: str) -> Iterator[str]:
    patterns: dict[str, list[str]] = {}
    for model_class in ast.parse(path.read_text()).body:
        if not isinstance(model_class, ast.ClassDef):
            continue
        inherited = [pattern for base in model_class.bases for pattern in patterns.get(ast.unparse(base), [])]
        stated = stated_patterns(model_class, attribute)
        own = patterns[model_class.name] = inherited if stated is None else stated
        if own and not model_class.name.endswith("PreTrainedModel"):
            yield " ".join([model_class.name, *sorted(own)])


def main() -> None:
    paths = sorted(Path(transformers.__file__).parent.glob("models/*/modeling_*.py"))
    lines = [HEADING.rstrip()]
    for section, attribute in (("dropped", DROPPED), ("never quantised", KEPT_WIDE)):
        lines.append(f"\n[{section}]")
        lines += [row for path in paths if attribute in path.read_text() for row in rows_of(path, attribute)]
    Path(__file__).with_name("unloaded.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
