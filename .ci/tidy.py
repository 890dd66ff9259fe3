"""Runs clang-tidy on every source file, unless it has passed before with the very same inputs.

The checks spend most of their time in the libraries' headers, so they take a target's files together, as the
build does. With --alone each of those files is also parsed by itself, which shows a missing include.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER [--alone]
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
from dataclasses import dataclass
from pathlib import Path

TIDY = "clang-tidy-19"
PARSE_ONLY = "--checks=-*,misc-misleading-bidirectional"
WITH_INCLUDED_SOURCES = r"--header-filter=/(app|model|views|tests)/([a-z_/]+(-inl)?\.h|[a-z0-9_/]+\.cpp)$"
TESTS_AT_ONCE = 10
ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@dataclass
class Job:
    source: Path
    flags: list[str]
    options: list[str]


def together(members: list[Path], unit: Path, flags: list[str]) -> Job:
    """Each test program has a main of its own, which must not clash with the others."""
    lines = []
    for member in members:
        include = f'#include "{member}"  // NOLINT\n'
        renaming = f"#define main {member.stem}_main  // NOLINT\n"
        lines += [renaming, include, "#undef main\n"] if is_test(member) else [include]
    # The analyzer looks into included sources only under this name.
    source = unit / "UnifiedSource.cpp"
    source.write_text("".join(lines))
    return Job(source, flags, [WITH_INCLUDED_SOURCES])


def is_test(source: Path) -> bool:
    return source.stem.endswith("_test")


def join_tests(tests: list[Job], build: Path) -> list[Job]:
    """Those of one folder have the same flags, but for where their generated files are."""
    jobs = []
    by_folder: dict[tuple[str, ...], list[Job]] = {}
    for test in sorted(tests, key=lambda test: test.source):
        parts = test.source.relative_to(ROOT).parts
        by_folder.setdefault(parts[:3] if parts[1] == "app" else parts[:2], []).append(test)
    for group in by_folder.values():
        for start in range(0, len(group), TESTS_AT_ONCE):
            some = group[start : start + TESTS_AT_ONCE]
            own = [flag for test in some[1:] for flag in test.flags if flag.startswith(("-I", "-D"))]
            flags = some[0].flags + [flag for flag in dict.fromkeys(own) if flag not in some[0].flags]
            unit = build / "tidy" / some[0].source.stem
            unit.mkdir(parents=True, exist_ok=True)
            jobs.append(together([test.source for test in some], unit, flags))
    return jobs


def jobs_for(build: Path, parses_alone: bool) -> list[Job]:
    sources = {ROOT / name for name in output_of("git", "-C", ROOT, "ls-files", "*.cpp").splitlines()}
    unchecked = set(sources)
    checking, parsing, tests = [], [], []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"])
        flags = shlex.split(re.sub(r" -Winvalid-pch -include \S+| -o \S+ -c .*", "", entry["command"]))[1:]
        names = re.findall(r'#include "(.*)"', unit.read_text()) if unit.parent.name == "Unity" else [unit]
        members = [Path(name) for name in names if Path(name) in unchecked]
        unchecked -= set(members)
        if len(members) == 1 and is_test(members[0]):
            tests.append(Job(members[0], flags, [PARSE_ONLY]))
        elif len(members) == 1:
            checking.append(Job(members[0], flags, []))
        elif members:
            checking.append(together(members, unit.parent, flags))
            parsing += [Job(member, flags, [PARSE_ONLY]) for member in members]
    if unchecked:
        sys.exit(f"The build leaves out {min(unchecked)}")
    checking = join_tests(tests, build) + checking
    # The longest go first, so that no core is left idle at the end.
    checking.sort(key=lambda job: not job.options)
    return checking + parsing if parses_alone else checking


def inputs_of(source: Path, flags: list[str]) -> list[Path]:
    rule = output_of("c++", "-M", *flags, source).replace("\\\n", "")
    return [Path(name) for name in shlex.split(rule)[1:]]


def main(build: Path, cache: Path, parses_alone: bool) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = output_of(TIDY, "--version").splitlines()[0]

    def passes(job: Job) -> bool:
        source = job.source
        settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
        digests = [digest_of(path) for path in inputs_of(source, job.flags) + settings if path.exists()]
        key = " ".join([version, *job.flags, *digests]).replace(str(ROOT), "")
        stamp = cache / hashlib.sha256(key.encode()).hexdigest()
        if stamp.exists():
            return True
        command = [TIDY, "--quiet", "--extra-arg=-w", *job.options, str(source), "--", *job.flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
            return False
        stamp.touch()
        return True

    jobs = jobs_for(build, parses_alone)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, jobs)).count(False)
    print(f"clang-tidy: {failures} of {len(jobs)} runs gave warnings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), "--alone" in sys.argv[3:]))
