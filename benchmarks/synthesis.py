"""Synthesis and `terraform plan` beside the hand-written baseline, and `--help`, against their targets."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.apps import STACK, synthesis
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

APPS = {"ours": "pool", "baseline": "baseline"}
UNLIKE_APPS = {"ours": "unlike_pools", "baseline": "unlike_baseline"}
UNLIKE = "Synthesis, 200 unlike pools"
GROUP = "soft-anti-affinity"
Results = dict[str, Measurement]


def title(work: str, count: int, *policy: str) -> str:
    return f"{work}, {count:,} {'in a group' if policy else 'with no group'}"


def time_synthesis(folder: Path, runs: int) -> Results:
    commands = {
        f"{title('Synthesis', count, *policy)}: {who}": synthesis(app, folder, count, *policy)
        for count, policy in [(10, []), (10, [GROUP]), (1000, []), (1000, [GROUP])]
        for who, app in APPS.items()
    }
    commands |= {f"{UNLIKE}: {who}": synthesis(app, folder, 200) for who, app in UNLIKE_APPS.items()}
    commands[f"{title('Synthesis', 10_000)}: ours"] = synthesis("pool", folder, 10_000)
    commands["hostspread --help"] = hostspread("--help")
    run_once(synthesis("pool", folder, 1))  # fills jsii's cache of unpacked packages
    return measure(commands, runs)


def time_plans(folder: Path, runs: int) -> Results:
    """Plans are made on the lab, so that the real provider does its real work."""
    with control.temporary(without=OPTIONAL) as lab, new_project(lab) as project:
        commands = {}
        for count, policy in [(1000, []), (100, [GROUP])]:
            for who, app in APPS.items():
                home = folder / f"{app}-{count}"
                run_once(synthesis(app, home, count, *policy))
                project.terraform(home / STACK).init()
                plan = Command(["terraform", "plan", "-input=false"], cwd=home / STACK, env=project.env)
                commands[f"{title('Plan', count, *policy)}: {who}"] = plan
        return measure(commands, runs)


def verdicts(results: Results) -> Iterator[tuple[str, str, str, bool]]:
    """Each target that was measured: the work, what was found, the target, and whether it is met."""

    def pair(work: str) -> tuple[Measurement, Measurement]:
        return results[f"{work}: ours"], results[f"{work}: baseline"]

    for work, wanted in (title("Synthesis", 1000), 4), (title("Synthesis", 1000, GROUP), 1.5), (UNLIKE, 1.5):
        ours, baseline = pair(work)
        ratio = baseline.seconds / ours.seconds
        yield work, f"{ratio:.2f} times as fast as the baseline", f"at least {wanted}", ratio >= wanted
        ratio = ours.peak_mib / baseline.peak_mib
        yield work, f"{ratio:.2f} times the baseline's memory", "at most 1", ratio <= 1

    ours, _ = pair(title("Synthesis", 1000))
    ratio = results[f"{title('Synthesis', 10_000)}: ours"].seconds / ours.seconds
    yield title("Synthesis", 10_000), f"{ratio:.2f} times the time for 1,000", "under 3", ratio < 3

    small = [title("Synthesis", 10), title("Synthesis", 10, GROUP)]
    for work in [*small, title("Plan", 1000), title("Plan", 100, GROUP)]:
        if f"{work}: ours" in results:
            ours, baseline = pair(work)
            ratio = ours.seconds / baseline.seconds
            most = 1.1 if work in small else 1.2
            yield work, f"{ratio:.2f} times the baseline's time", f"at most {most}", ratio <= most

    seconds = results["hostspread --help"].seconds
    yield "hostspread --help", f"{seconds:.2f} s", "under 0.2", seconds < 0.2


def main() -> None:
    arguments = options(
        __doc__, lambda parser: parser.add_argument("--no-plans", action="store_true", help="needs no lab")
    )
    with workspace() as folder:
        results = time_synthesis(folder, arguments.runs)
        if not arguments.no_plans:
            results |= time_plans(folder, arguments.runs)
    print_results(results)
    rows = ([*cells, "met" if met else "MISSED"] for *cells, met in verdicts(results))
    print_table(["Work", "Measured", "Target", "Result"], rows)


if __name__ == "__main__":
    main()
