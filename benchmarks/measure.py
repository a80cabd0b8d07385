"""Times whole processes, as a user meets them, and prints Markdown tables.

A topic's file is a few lines around this:

    runs = options(__doc__).runs
    with workspace() as folder:
        results = measure({"check, 100 servers": hostspread("check", folder / "cdktf.out")}, runs)
    print_results(results)
"""

import argparse
import compileall
import os
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from attrs import field, frozen

from tests.support.environment import isolate
from tools.steps import ROOT

SAMPLE_SECONDS = 0.05


@frozen
class Command:
    words: Sequence[str | Path]
    cwd: Path = ROOT
    env: Mapping[str, str] = field(factory=dict)
    status: int = 0  # any other stops the benchmark, so that a crash is never timed


@frozen(kw_only=True)
class Measurement:
    """Medians over the runs. Memory is the peak of the process and its children together."""

    seconds: float
    cpu_seconds: float
    peak_mib: float
    fastest: float
    slowest: float


def hostspread(
    *arguments: str | Path, cwd: Path = ROOT, env: Mapping[str, str] | None = None, status: int = 0
) -> Command:
    return Command(
        [Path(sys.executable).with_name("hostspread"), *arguments], cwd=cwd, env=env or {}, status=status
    )


def options(
    description: str | None, add: Callable[[argparse.ArgumentParser], object] | None = None
) -> argparse.Namespace:
    """Parse `--runs` and whatever `add` adds. Also switches to the checkout's tools and hides real clouds."""
    isolate()
    compileall.compile_dir(ROOT / "constructs", quiet=1)  # as pip does for a wheel, and did for CDKTF
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--runs", type=int, default=5, help="how often to run each (default: %(default)s)")
    if add:
        add(parser)
    return parser.parse_args()


@contextmanager
def workspace() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hostspread-bench-") as folder:
        yield Path(folder)


def measure(commands: Mapping[str, Command], runs: int) -> dict[str, Measurement]:
    """Run the commands in turn, `runs` times round, so that a busy spell slows them all alike."""
    samples: dict[str, list[Measurement]] = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            samples[name].append(run_once(command))
    return {
        name: Measurement(
            seconds=median(run.seconds for run in found),
            cpu_seconds=median(run.cpu_seconds for run in found),
            peak_mib=median(run.peak_mib for run in found),
            fastest=min(run.seconds for run in found),
            slowest=max(run.seconds for run in found),
        )
        for name, found in samples.items()
    }


def run_once(command: Command) -> Measurement:
    with tempfile.TemporaryFile("w+") as output:
        cpu_before, began = children_cpu_seconds(), time.perf_counter()
        process = subprocess.Popen(
            command.words,
            cwd=command.cwd,
            env={**os.environ, **command.env},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        sizes = [0]
        sampler = threading.Thread(target=sample_memory, args=[process, sizes])
        sampler.start()
        process.wait()
        seconds = time.perf_counter() - began
        sampler.join()
        if process.returncode != command.status:
            output.seek(0)
            words = shlex.join(map(str, command.words))
            sys.exit(f"`{words}` exited with {process.returncode}:\n{output.read()[-4000:]}")
    cpu, peak = children_cpu_seconds() - cpu_before, max(sizes) / 2**20
    return Measurement(seconds=seconds, cpu_seconds=cpu, peak_mib=peak, fastest=seconds, slowest=seconds)


def children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def sample_memory(process: subprocess.Popen[Any], sizes: list[int]) -> None:
    """The kernel's own peak is that of the largest process alone, which would leave out Node or Python."""
    while process.returncode is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            sizes.append(
                sum(member.memory_info().rss for member in [parent, *parent.children(recursive=True)])
            )
        time.sleep(SAMPLE_SECONDS)


def print_results(results: Mapping[str, Measurement]) -> None:
    print_table(
        ["Work", "Median", "Range", "CPU", "Peak memory"],
        (
            [
                name,
                f"{result.seconds:.2f} s",
                f"{result.fastest:.2f} to {result.slowest:.2f} s",
                f"{result.cpu_seconds:.2f} s",
                f"{result.peak_mib:.0f} MiB",
            ]
            for name, result in results.items()
        ),
    )


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in headings, ["---"] * len(headings), *rows:
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
