"""Runs commands in turn, and takes medians."""

import statistics
import subprocess
import time
from dataclasses import dataclass

ROUNDS = 15


@dataclass
class Run:
    milliseconds: float
    megabytes: float
    output: str


def run(command, keep_output=False):
    """GNU time gives the peak memory, which a child of this large process would inherit."""
    start = time.perf_counter()
    result = subprocess.run(
        ["time", "-qf%M", *map(str, command)],
        stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    milliseconds = 1000 * (time.perf_counter() - start)
    assert result.returncode in (0, 1), result.stderr
    return Run(milliseconds, int(result.stderr.split()[-1]) / 1000, result.stdout)


def whole(*command):
    """A measure of a whole process: its milliseconds and megabytes."""

    def measure():
        result = run(command)
        return result.milliseconds, result.megabytes

    return measure


def printed(*command):
    """A measure of what a process prints: its numbers, then its megabytes."""

    def measure():
        result = run(command, keep_output=True)
        return *map(float, result.output.split()), result.megabytes

    return measure


def medians(*measures, rounds=ROUNDS):
    """For each measure, the median of each of its numbers. A first round only warms the cache."""
    results = [[measure() for measure in measures] for _ in range(rounds + 1)][1:]
    return [tuple(map(statistics.median, zip(*each, strict=True))) for each in zip(*results, strict=True)]
