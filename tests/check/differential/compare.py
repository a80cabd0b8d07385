"""Holds check's verdict and its simulation against what Nova did."""

import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import define, field

from hostspread import check
from hostspread.files import Node
from hostspread.placement import name_resolution
from hostspread.placement.inventory.parsing import parse_inventory
from hostspread.placement.reading import read_workload
from hostspread.placement.refusals import refusals
from hostspread.placement.scheduler import setup
from hostspread.placement.scheduler.filters import Cloud
from hostspread.placement.scheduler.problem import Stranding
from hostspread.placement.scheduler.simulation import simulate
from hostspread.terraform.discovery import read_target
from tests.check.differential.workloads import configuration


@define
class Tally:
    verdicts: Counter = field(factory=Counter)
    wrong: list = field(factory=list)
    runs: Counter = field(factory=Counter)
    predicted: Counter = field(factory=Counter)
    stranded: Counter = field(factory=Counter)

    @property
    def passed(self):
        return not self.wrong and self.predicted.total() >= 0.9 * self.runs.total()

    def __str__(self):
        rows = [
            f"{verdict}: {count} workloads, {self.runs[verdict]} runs,"
            f" {self.stranded[verdict]} failed on Nova, {self.predicted[verdict]} predicted"
            for verdict, count in self.verdicts.items()
        ]
        return "\n".join([*rows, f"wrong verdicts: {len(self.wrong)}", *map(json.dumps, self.wrong)])


def compare(records):
    tally = Tally()
    with TemporaryDirectory() as folder:
        path = Path(folder, "main.tf.json")
        for record in records:
            path.write_text(json.dumps(configuration(record["workload"])))
            verdict = check(path, record["topology"], parallelism=1).verdict
            failures = {bool(run["stranded"]) for run in record["runs"]}
            tally.verdicts[verdict] += 1
            if not failures <= {"fits": {False}, "impossible": {True}, "may-fail": {False, True}}[verdict]:
                tally.wrong.append(record)
            for run in record["runs"]:
                tally.runs[verdict] += 1
                tally.stranded[verdict] += bool(run["stranded"])
                tally.predicted[verdict] += fails(path, record["topology"], run["order"]) == bool(
                    run["stranded"]
                )
    return tally


def fails(path, topology, order):
    """The simulation's answer for one order."""
    inventory = parse_inventory(Node.of(topology, "topology"))
    workload = name_resolution.resolve(read_workload(*read_target(path)), inventory)
    problem = setup.build(workload, Cloud(inventory, workload.aggregates))
    indexes = {request.server.name: index for index, request in enumerate(problem.requests)}
    outcome = simulate(problem, [indexes[name] for name in order])
    return isinstance(outcome, Stranding) or any(refusals(workload, inventory))
