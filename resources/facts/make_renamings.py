"""Writes renamings.txt: how transformers changes the names of tensors as it loads a checkpoint.

It reads the classes' source, since importing all of them takes minutes. Needs transformers.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import transformers
from transformers.conversion_mapping import get_checkpoint_conversion_mapping
from transformers.core_model_loading import Chunk, GroupWeightRename, WeightConverter, WeightTransform

HEADING = f"""\
# Written by make_renamings.py from transformers {transformers.__version__}.
# A row of [types] gives a model_type, and the sections that hold for its classes. A row of those gives
# a deed, a regular expression for a part of a stored name, and what takes the place of that part.
# The rows apply one after the other.
#   rename    the tensor gets the new name
#   or        the same, unless one of the rows since the last rename has applied
#   tie       the tensor also serves under the new name
#   split     its rows are cut into equal parts, one for each new name
#   assemble  the new names are of tensors that are made from it in another way
"""


def searched_pattern(source: str) -> str:
    """What transformers makes of a pattern before it searches with it."""
    pattern = source.replace("*.", r".*\.")
    return pattern + r"(?!\w)" if pattern[-1].isalnum() else pattern


def deed_of(transform: WeightTransform) -> str:
    if not isinstance(transform, WeightConverter):
        return "rename"
    first, *others = transform.operations
    cuts_rows = isinstance(first, Chunk) and first.dim == 0 and first.num_shards_attribute is None
    return "split" if cuts_rows and not others else "assemble"


def rows_of_transform(transform: WeightTransform) -> Iterator[str]:
    for number, source in enumerate(transform.source_patterns):
        deed, targets = deed_of(transform), transform.target_patterns
        if deed == "rename" and number > 0:
            deed = "or"
        if isinstance(transform, GroupWeightRename):
            targets = [targets[number]]
        yield " ".join([deed, searched_pattern(source), *targets]).strip()


def rows_of_ties(model_class: ast.ClassDef) -> Iterator[str]:
    for statement in model_class.body:
        if not isinstance(statement, ast.Assign) or ast.unparse(statement.targets[0]) != "_tied_weights_keys":
            continue
        if not isinstance(statement.value, ast.Dict):
            continue
        for copy, stored in zip(statement.value.keys, statement.value.values, strict=True):
            names = [str(each.value) for each in (copy, stored) if isinstance(each, ast.Constant)]
            are_plain = len(names) == 2 and all(re.fullmatch(r"[\w.]+\.weight", name) for name in names)
            if are_plain and not names[0].endswith("lm_head.weight"):
                yield f"tie ^{re.escape(names[1])}$ {names[0]}"


def sections_of(folder: Path, model_types: list[str]) -> Iterator[tuple[str, tuple[str, ...]]]:
    classes = [
        statement
        for path in sorted(folder.glob("modeling_*.py"))
        for statement in ast.parse(path.read_text()).body
        if isinstance(statement, ast.ClassDef)
    ]
    # transformers starts with the outermost class, which a file defines last.
    for name in [*model_types, *(each.name for each in reversed(classes))]:
        transforms = get_checkpoint_conversion_mapping(name) or []
        yield name, tuple(row for transform in transforms for row in rows_of_transform(transform))
    yield f"{folder.name}-ties", tuple(sorted({row for each in classes for row in rows_of_ties(each)}))


def main() -> None:
    names_by_rows: dict[tuple[str, ...], str] = {}
    types: dict[str, list[str]] = {}
    for folder in sorted(Path(transformers.__file__).parent.glob("models/*/")):
        configs = "".join(path.read_text() for path in sorted(folder.glob("configuration_*.py")))
        model_types = re.findall(r'^    model_type(?:: str)? = "(.+)"', configs, re.MULTILINE)
        sections = [
            names_by_rows.setdefault(rows, name) for name, rows in sections_of(folder, model_types) if rows
        ]
        types |= {model_type.lower(): list(dict.fromkeys(sections)) for model_type in model_types if sections}

    lines = [HEADING, "[types]", *(" ".join([name, *sections]) for name, sections in sorted(types.items()))]
    for rows, name in names_by_rows.items():
        lines += [f"\n[{name}]", *rows]
    Path(__file__).with_name("renamings.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
