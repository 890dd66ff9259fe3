"""Writes prompts/templates.z: small templates, and what transformers' Jinja makes of them.

Needs transformers. The written templates, and the parts of the random ones, are in template_cases.json.
"""

import argparse
import json
import random
import warnings
import zlib
from pathlib import Path

from transformers.utils.chat_template_utils import _compile_jinja_template

ARCHIVE = Path(__file__).with_name("prompts") / "templates.z"
CASES = json.loads(Path(__file__).with_name("template_cases.json").read_text())


def random_expression(chance, depth):
    if depth == 0:
        return chance.choice(CASES["atoms"])
    left, right = (random_expression(chance, chance.randrange(depth)) for _ in range(2))
    return chance.choice(
        [
            f"({left} {chance.choice(CASES['signs'])} {right})",
            f"({left} | {chance.choice(CASES['filters'])})",
            f"({left} is {chance.choice(CASES['tests'])})",
            # Jinja works out a constant as it compiles, and then forgives a slice of what has none.
            f"[{left}, word][0]{chance.choice(CASES['suffixes'])}",
            f"({left} if {right})",
        ]
    )


def rendered(source):
    """None where Jinja raises."""
    try:
        return _compile_jinja_template(source).render(**CASES["variables"])
    except Exception:
        return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random", type=int, default=2000, help="how many random expressions to add")
    count = parser.parse_args().random
    warnings.simplefilter("ignore", SyntaxWarning)
    warnings.simplefilter("ignore", DeprecationWarning)
    chance = random.Random(1)
    drawn = sorted({"{{ [" + random_expression(chance, 3) + "] }}" for _ in range(count)})
    content = {
        "variables": CASES["variables"],
        "written": [[each, rendered(each)] for each in CASES["written"]],
        # Python prints some objects with their addresses, which change from run to run.
        "drawn": [[each, text] for each in drawn if " at 0x" not in ((text := rendered(each)) or "")],
    }
    data = json.dumps(content, ensure_ascii=False).encode()
    ARCHIVE.write_bytes(len(data).to_bytes(4, "big") + zlib.compress(data, 9))


if __name__ == "__main__":
    main()
