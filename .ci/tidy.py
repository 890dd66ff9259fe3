"""Runs clang-tidy on each source file, unless it has passed before with the very same inputs.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER
"""

import functools
import hashlib
import json
import os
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


def inputs_by_source(build: Path) -> dict[Path, list[Path]]:
    """Ninja lists each object file's source first, and then all that it includes."""
    inputs = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n"):
        paths = [(build / line.strip()).resolve() for line in record.splitlines() if line.startswith(" ")]
        if paths:
            inputs[paths[0]] = paths
    return inputs


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    commands = {
        Path(entry["file"]): entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    inputs = inputs_by_source(build)
    version = output_of(TIDY, "--version").splitlines()[0]

    def passes(source: Path) -> bool:
        settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
        digests = [digest_of(path) for path in inputs[source] + settings if path.exists()]
        key = " ".join([version, commands[source].replace(str(ROOT), ""), *digests])
        stamp = cache / hashlib.sha256(key.encode()).hexdigest()
        if stamp.exists():
            return True
        command = [TIDY, "--quiet", "--extra-arg=-w", "-p", str(build), str(source)]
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
