"""Times `roll` on the lab: beside bare Terraform, in batches, and the plans of a chained pool of 30."""

import sys
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

import hostspread as library
from benchmarks.measure import Command, hostspread, options, print_table, run_once, workspace
from hostspread.terraform.resource_types import SERVER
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


def rolled(project: Project, stack: Path, *flags: str | Path) -> float:
    return run_once(
        hostspread("roll", stack, "--auto-approve", "--ready=true", *flags, env=project.env)
    ).seconds


def bare(project: Project, stack: Path, count: int) -> float:
    """The same steps, with no safeguard: a targeted plan and its apply for each member."""
    commands = []
    for number in range(count):
        commands += [["plan", "-out=step", f'-target={SERVER}.web["web-{number}"]'], ["apply", "step"]]
    return sum(
        run_once(Command(["terraform", *words], cwd=stack, env=project.env)).seconds for words in commands
    )


def beside_terraform(
    project: Project, folder: Path, count: int, runs: int, *, batch: bool
) -> list[list[str]]:
    project.terraform(synthesize(folder, pool(count, "first", chained=False)).folder).apply()
    ways: dict[str, Callable[[Path], float]] = {
        "bare": lambda stack: bare(project, stack, count),
        "roll": lambda stack: rolled(project, stack),
    }
    if batch:
        ways["batch"] = lambda stack: rolled(project, stack, "--batch=6")
    seconds = defaultdict(list)
    for run, way in product(range(runs), ways):
        seconds[way].append(ways[way](synthesize(folder, pool(count, (run, way), chained=False)).folder))
    took = {way: median(found) for way, found in seconds.items()}
    rows = [
        [f"Targeted plans and applies for {count} members", f"{took['bare']:.0f} s", ""],
        ["`roll` of the same", f"{took['roll']:.0f} s", f"{took['roll'] / took['bare']:.2f} of the time"],
    ]
    if batch:
        faster = took["roll"] / took["batch"]
        rows.append(["The same with `--batch 6`", f"{took['batch']:.0f} s", f"{faster:.1f} times as fast"])
    return rows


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
    rolled(project, stack, "--terraform", timer)
    return list(map(float, log.read_text().split()))


def add_options(parser: ArgumentParser) -> None:
    parser.set_defaults(runs=1)
    parser.add_argument("--members", type=int, help="only compare a pool of this size with bare Terraform")


def main() -> None:
    given, rows = options(__doc__, add_options), []
    with control.temporary(without=OPTIONAL) as lab:
        for count in [given.members] if given.members else [8, 24]:
            with new_project(lab) as project, workspace() as folder:
                rows += beside_terraform(
                    project, folder, count, given.runs, batch=not given.members and count > 8
                )
        if not given.members:
            with new_project(lab) as project, workspace() as folder:
                first, *_, last = planned = plans(project, folder)
            rows.append([f"Plan the first of {len(planned)} steps", f"{first:.2f} s", ""])
            rows.append(["Plan the last", f"{last:.2f} s", f"{last / first:.2f} of the time"])
    print_table(["Work", "Time", "Ratio"], rows)


if __name__ == "__main__":
    main()
