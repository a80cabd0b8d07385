"""Synthesis and `terraform plan` beside hand-written CDKTF, and `--help`, against their targets."""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml
from attrs import frozen

from benchmarks.apps import STACK, synthesis
from benchmarks.formats import MACHINE, deployments
from benchmarks.measure import (
    Command,
    Measurement,
    hostspread,
    measure,
    options,
    print_results,
    print_table,
    run_once,
    workspace,
)
from tests.lab import control
from tests.lab.layout import OPTIONAL
from tests.support.project import new_project

POOL = "pool", "baseline"
UNLIKE = "unlike_pools", "unlike_baseline"
GROUP = "soft-anti-affinity"


@frozen
class Shape:
    """The same resources in two apps, ours and the baseline. One with no target is only reported."""

    title: str
    apps: tuple[str, str]
    count: int
    arguments: tuple[str, ...] = ()
    least_speed: float | None = None
    """As a multiple of the baseline's, with no more memory."""
    most_time: float | None = None
    """As a multiple of the baseline's."""


SHAPES = {
    "ten": Shape("10 with no group", POOL, 10, most_time=1.1),
    "ten-grouped": Shape("10 in a group", POOL, 10, (GROUP,), most_time=1.1),
    "plain": Shape("1,000 with no group", POOL, 1000, least_speed=4),
    "grouped": Shape("1,000 in a group", POOL, 1000, (GROUP,), least_speed=1.5),
    "unlike": Shape("200 unlike pools", UNLIKE, 200, least_speed=1.5),
    "unlike-typed": Shape("200 unlike pools, then `find_all()`", UNLIKE, 200, ("find_all",)),
    "lone": Shape("300 lone servers", ("lone_servers", "lone_baseline"), 300),
    "services": Shape("100 balanced services", ("services", "services_baseline"), 100),
}
PLANS = [
    Shape("Plan, 1,000 with no group", POOL, 1000, most_time=1.2),
    Shape("Plan, 100 in a group", POOL, 100, (GROUP,), most_time=1.2),
]
ALONE = {"huge": "10,000 with no group", "deployments": "1,000 Deployments", "help": "hostspread --help"}
"""Work that has no baseline."""
SIDES = "ours", "baseline"

Results = Mapping[str, Measurement]
Row = tuple[str, str, str, str]


def time_synthesis(folder: Path, names: list[str], runs: int) -> Results:
    (file := folder / "deployments.yaml").write_text(yaml.safe_dump_all(deployments(1000)))
    alone = {
        "huge": synthesis("pool", folder, 10_000),
        "deployments": hostspread("synth", file, *MACHINE, "-o", folder / "out", cwd=folder),
        "help": hostspread("--help"),
    }
    commands = {}
    for name in names:
        if shape := SHAPES.get(name):
            for side, app in zip(SIDES, shape.apps, strict=True):
                commands[f"{shape.title}: {side}"] = synthesis(app, folder, shape.count, *shape.arguments)
        else:
            commands[ALONE[name]] = alone[name]
    run_once(synthesis("baseline", folder, 1))  # fills jsii's cache of unpacked packages
    return measure(commands, runs)


def time_plans(folder: Path, runs: int) -> Results:
    """Plans are made on the lab, so that the real provider does its real work."""
    with control.temporary(without=OPTIONAL) as lab, new_project(lab) as project:
        commands = {}
        for shape in PLANS:
            for side, app in zip(SIDES, shape.apps, strict=True):
                home = folder / f"{app}-{shape.count}"
                run_once(synthesis(app, home, shape.count, *shape.arguments))
                project.terraform(home / STACK).init()
                plan = Command(["terraform", "plan", "-input=false"], cwd=home / STACK, env=project.env)
                commands[f"{shape.title}: {side}"] = plan
        return measure(commands, runs)


def verdicts(results: Results) -> Iterator[Row]:
    """Each piece of work that was measured, what was found, its target, and whether that is met."""
    for shape in *SHAPES.values(), *PLANS:
        if f"{shape.title}: ours" in results:
            yield from _beside_baseline(shape, *(results[f"{shape.title}: {side}"] for side in SIDES))
    huge, plain = results.get(ALONE["huge"]), results.get(f"{SHAPES['plain'].title}: ours")
    if huge and plain:
        ratio = huge.seconds / plain.seconds
        yield ALONE["huge"], f"{ratio:.2f} times the time for 1,000", "under 3", _word(ratio < 3)
    for name, limit in ("deployments", 15), ("help", 0.2):
        if found := results.get(ALONE[name]):
            yield ALONE[name], f"{found.seconds:.2f} s", f"under {limit} s", _word(found.seconds < limit)


def _beside_baseline(shape: Shape, ours: Measurement, baseline: Measurement) -> Iterator[Row]:
    speed, memory = baseline.seconds / ours.seconds, ours.peak_mib / baseline.peak_mib
    as_fast, as_large = f"{speed:.2f} times as fast", f"{memory:.2f} times the memory"
    if most := shape.most_time:
        yield shape.title, f"{1 / speed:.2f} times the time", f"at most {most}", _word(1 / speed <= most)
    elif least := shape.least_speed:
        yield shape.title, as_fast, f"at least {least}", _word(speed >= least)
        yield shape.title, as_large, "at most 1", _word(memory <= 1)
    else:
        yield shape.title, f"{as_fast}, {as_large}", "none", ""


def _word(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = [*SHAPES, *ALONE]
    parser.add_argument("--shapes", nargs="*", choices=names, default=names, help="(default: all)")
    parser.add_argument("--plans", action="store_true", help="also time plans, which starts a lab")
    parser.set_defaults(runs=3)


def main() -> None:
    arguments = options(__doc__, add_arguments)
    with workspace() as folder:
        results = {**time_synthesis(folder, arguments.shapes, arguments.runs)}
        if arguments.plans:
            results |= time_plans(folder, arguments.runs)
    print_results(results)
    print_table(["Work", "Measured", "Target", "Result"], verdicts(results))


if __name__ == "__main__":
    main()
