"""Runs clang-tidy on each source file, unless it has passed before with the very same inputs.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def flags_by_source(build: Path) -> dict[Path, list[str]]:
    """The build compiles a target's files as one unit. Here each stands alone, so a missing include shows."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        words = shlex.split(re.sub(r" -Winvalid-pch -include \S+| -o \S+ -c .*", "", entry["command"]))
        members = re.findall(r'#include "(.*)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
        flags.update({Path(member): words[1:] for member in members})
    return flags


def inputs_of(source: Path, flags: list[str]) -> list[Path]:
    rule = output_of("c++", "-M", *flags, source).replace("\\\n", "")
    return [Path(name) for name in shlex.split(rule)[1:]]


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    flags = flags_by_source(build)
    version = output_of(TIDY, "--version").splitlines()[0]

    def passes(source: Path) -> bool:
        settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
        digests = [digest_of(path) for path in inputs_of(source, flags[source]) + settings if path.exists()]
        key = " ".join([version, *flags[source], *digests]).replace(str(ROOT), "")
        stamp = cache / hashlib.sha256(key.encode()).hexdigest()
        if stamp.exists():
            return True
        command = [TIDY, "--quiet", "--extra-arg=-w", str(source), "--", *flags[source]]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        stamp.touch()
        return True

    sources = [ROOT / name for name in output_of("git", "-C", ROOT, "ls-files", "*.cpp").splitlines()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, sources)).count(False)
    print(f"clang-tidy: {failures} of {len(sources)} files have warnings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
