"""Runs clang-tidy on every source file, unless it has passed before with the very same inputs.

The checks spend most of their time in the libraries' headers, so they take a layer's files together. That
would hide a missing include, so the compiler also parses each of those files by itself, with only the headers
that its layer may use.

Usage: tidy.py BUILD_FOLDER CACHE_FOLDER, where the build is one without LOUPE_UNITY.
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
from dataclasses import dataclass, field
from pathlib import Path

TIDY = "clang-tidy-19"
WITH_INCLUDED_SOURCES = r"--header-filter=/(app|model|views|tests)/([a-z_/]+(-inl)?\.h|[a-z0-9_/]+\.cpp)$"
TESTS_AT_ONCE = 10
# Highway includes these again for each kind of processor.
KERNEL = re.compile(r"(_kernel|/kernels/[a-z_]+)\.cpp$")
ROOT = Path(__file__).resolve().parent.parent
OTHER_SYSTEMS = ("windows", "plain_posix")
MINGW = "x86_64-w64-mingw32"
MINGW_LIBRARY = f"/usr/lib/gcc/{MINGW}/12-posix/include/c++"
# The libraries' headers are the same for every system, so Linux's own serve.
WINDOWS_FLAGS = [
    f"-isystem{MINGW_LIBRARY}",
    f"-isystem{MINGW_LIBRARY}/{MINGW}",
    "-idirafter/usr/include",
    "-DNOMINMAX",
    "-DWIN32_LEAN_AND_MEAN",
]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@dataclass
class Job:
    source: Path
    flags: list[str]
    options: list[str] = field(default_factory=list)
    only_parses: bool = False

    def is_for_windows(self) -> bool:
        return WINDOWS_FLAGS[0] in self.flags

    def command(self) -> list[str]:
        if self.only_parses:
            return ["c++", "-fsyntax-only", "-w", *self.flags, str(self.source)]
        flags = [*self.flags, f"--target={MINGW}"] if self.is_for_windows() else self.flags
        return [TIDY, "--quiet", "--extra-arg=-w", *self.options, str(self.source), "--", *flags]


def together(members: list[Path], unit: Path, flags: list[str]) -> Job:
    """Each test program has a main of its own, which must not clash with the others."""
    unit.mkdir(parents=True, exist_ok=True)
    lines = []
    for member in members:
        # The checks need nothing of what moc would write.
        (unit / f"{member.stem}.moc").touch()
        include = f'#include "{member}"  // NOLINT\n'
        renaming = f"#define main {member.stem}_main  // NOLINT\n"
        lines += [renaming, include, "#undef main\n"] if is_test(member) else [include]
    # The analyzer looks into included sources only under this name.
    source = unit / "UnifiedSource.cpp"
    source.write_text("".join(lines))
    return Job(source, [*flags, f"-I{unit}"], [WITH_INCLUDED_SOURCES])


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
            jobs.append(together([test.source for test in some], unit, flags))
    return jobs


def for_other_systems(sources: set[Path], flags_by_source: dict[Path, list[str]], build: Path) -> list[Job]:
    """Those that this system's build leaves out get the flags of a neighbour that it has."""
    jobs = []
    for folder in sorted({source.parent for source in sources if source.parent.name in OTHER_SYSTEMS}):
        members = sorted(source for source in sources if source.parent == folder)
        neighbour = min(source for source in flags_by_source if source.parent == folder.parent)
        flags = flags_by_source[neighbour] + (WINDOWS_FLAGS if folder.name == "windows" else [])
        unit = build / "tidy" / "_".join(folder.relative_to(ROOT).parts)
        jobs.append(together(members, unit, flags))
        sources -= set(members)
    return jobs


def tracked(*patterns: str) -> set[Path]:
    return {ROOT / name for name in output_of("git", "-C", ROOT, "ls-files", *patterns).splitlines()}


def all_headers_at_once(flags_by_source: dict[Path, list[str]], build: Path) -> Job:
    """Two types of one name never meet in the build, and the linker would silently mix their functions."""
    headers = tracked("app/*.h", "model/*.h", "views/*.h", ":!*-inl.h")
    ours = sorted(header for header in headers if header.parent.name not in OTHER_SYSTEMS)
    source = build / "tidy" / "all_headers.cpp"
    source.write_text("".join(f'#include "{header}"\n' for header in ours))
    flags = dict.fromkeys(flag for flags in flags_by_source.values() for flag in flags)
    return Job(source, list(flags), only_parses=True)


def jobs_for(build: Path) -> list[Job]:
    unchecked = tracked("*.cpp", ":!engines")
    flags_by_source: dict[Path, list[str]] = {}
    sources_by_target: dict[str, list[Path]] = {}
    checking, parsing, tests = [], [], []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, command = Path(entry["file"]), entry["command"].replace("-isystem ", "-isystem")
        if source not in unchecked:
            continue
        unchecked.remove(source)
        flags = shlex.split(re.sub(r" -Winvalid-pch -include \S+| -o \S+ -c .*", "", command))[1:]
        flags_by_source[source] = flags
        if is_test(source):
            tests.append(Job(source, flags))
        elif KERNEL.search(str(source)):
            checking.append(Job(source, flags))
        else:
            target = re.findall(r" -o \S*?(\w[\w-]*)\.dir/", command)[0]
            sources_by_target.setdefault(target, []).append(source)
            # Without the precompiled headers of the libraries, this would take three times as long.
            precompiled = [f"-include{name}" for name in re.findall(r" -include (\S+)", command)]
            parsing.append(Job(source, flags + precompiled, only_parses=True))
    for target, members in sources_by_target.items():
        checking.append(together(members, build / "tidy" / target, flags_by_source[members[0]]))
    parsing.append(all_headers_at_once(flags_by_source, build))
    checking += for_other_systems(unchecked, flags_by_source, build)
    if unchecked:
        sys.exit(f"The build leaves out {min(unchecked)}")
    checking = join_tests(tests, build) + checking
    # The longest go first, so that no core is left idle at the end.
    checking.sort(key=lambda job: not job.options)
    return checking + parsing


def inputs_of(job: Job) -> list[Path]:
    compiler = f"{MINGW}-g++-posix" if job.is_for_windows() else "c++"
    rule = output_of(compiler, "-M", *job.flags, job.source).replace("\\\n", "")
    return [Path(name) for name in shlex.split(rule)[1:]]


def main(build: Path, cache: Path) -> int:
    cache.mkdir(parents=True, exist_ok=True)
    version = output_of(TIDY, "--version").splitlines()[0]

    def stamp_of(job: Job) -> Path:
        source = job.source
        settings = [folder / ".clang-tidy" for folder in source.parents if folder.is_relative_to(ROOT)]
        digests = [digest_of(path) for path in inputs_of(job) + settings if path.exists()]
        key = " ".join([version, *job.flags, *digests]).replace(str(ROOT), "")
        return cache / hashlib.sha256(key.encode()).hexdigest()

    def passes(job: Job) -> bool:
        # Listing a file's inputs takes about as long as parsing it.
        stamp = None if job.only_parses else stamp_of(job)
        if stamp and stamp.exists():
            return True
        result = subprocess.run(job.command(), capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout or result.stderr, flush=True)
        elif stamp:
            stamp.touch()
        return result.returncode == 0

    jobs = jobs_for(build)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = list(pool.map(passes, jobs)).count(False)
    print(f"clang-tidy and the parses: {failures} of {len(jobs)} runs gave warnings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
