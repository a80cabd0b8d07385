"""Times `roll` on the lab: a pool of 24 in batches, and the first and last plan of a chained pool of 30."""

import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import hostspread as library
from benchmarks.measure import hostspread, options, print_table, run_once, workspace
from tests.lab import control
from tests.lab.layout import OPTIONAL
from tests.support.project import Project, new_project
from tests.support.stacks import synthesize

# Stands in for Terraform, and notes how long each plan of one step takes.
_TIMER = """#!{python}
import subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(["terraform", *sys.argv[1:]])
if any(word.startswith("-target=") for word in sys.argv):
    print(time.perf_counter() - began, file=open({log!r}, "a"))
sys.exit(status)
"""


def pool(count: int, version: object, *, chained: bool) -> Callable[[Any], object]:
    def build(stack: Any) -> None:
        network = library.Network(stack, "net")
        library.ServerPool(
            stack,
            "web",
            subnet=library.Subnet(stack, "private", network=network, cidr="10.0.0.0/24"),
            flavor="m1.small",
            image="linux",
            count=count,
            user_data=str(version),
            server_group=library.ServerGroup(stack, "g", policy="soft-anti-affinity") if chained else None,
        )

    return build


def batches(project: Project, folder: Path, runs: int) -> dict[int, float]:
    project.terraform(synthesize(folder, pool(24, "first", chained=False)).folder).apply()
    seconds: dict[int, list[float]] = {1: [], 6: []}
    for run in range(runs):
        for batch, found in seconds.items():
            stack = synthesize(folder, pool(24, (run, batch), chained=False)).folder
            command = hostspread("roll", stack, "--auto-approve", f"--batch={batch}", env=project.env)
            found.append(run_once(command).seconds)
    return {batch: median(found) for batch, found in seconds.items()}


def plans(project: Project, folder: Path) -> list[float]:
    project.set_quotas("nova", server_group_members=30)
    project.terraform(synthesize(folder, pool(30, "first", chained=True)).folder).apply()
    stack, timer, log = (
        synthesize(folder, pool(30, "second", chained=True)).folder,
        folder / "timer",
        folder / "log",
    )
    timer.write_text(_TIMER.format(python=sys.executable, log=str(log)))
    timer.chmod(0o755)
    run_once(hostspread("roll", stack, "--auto-approve", "--terraform", timer, env=project.env))
    return list(map(float, log.read_text().split()))


def main() -> None:
    runs = options(__doc__, lambda parser: parser.set_defaults(runs=1)).runs
    with control.temporary(without=OPTIONAL) as lab:
        with new_project(lab) as project, workspace() as folder:
            rolled = batches(project, folder, runs)
        with new_project(lab) as project, workspace() as folder:
            first, *_, last = planned = plans(project, folder)
    print_table(
        ["Work", "Time", "Ratio"],
        [
            ["Roll 24 members, one at a time", f"{rolled[1]:.0f} s", ""],
            ["The same with `--batch 6`", f"{rolled[6]:.0f} s", f"{rolled[1] / rolled[6]:.1f} times as fast"],
            [f"Plan the first of {len(planned)} steps", f"{first:.2f} s", ""],
            ["Plan the last", f"{last:.2f} s", f"{last / first:.2f} of the time"],
        ],
    )


if __name__ == "__main__":
    main()
