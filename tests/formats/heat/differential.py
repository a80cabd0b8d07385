"""Builds a template twice, with the lab's real Heat and with Terraform, and compares what the APIs show.

`python -m tests.formats.heat.differential` compares every third-party sample beside the checkout.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import field, frozen

from tests.formats.heat import hosting
from tests.formats.heat.observing import observe
from tests.lab.control import temporary
from tests.lab.layout import Lab, default_topology
from tests.support.commands import hostspread
from tests.support.entries import corpus_entries
from tests.support.environment import isolate
from tests.support.project import Project
from tests.support.terraform import Terraform
from tests.support.waiting import wait_for

NAME = "st"
POOL_MARKS = ("hostspread:stack", "hostspread:pool", "hostspread:min_up", "hostspread:grouped")
"""The only metadata that a conversion adds. tests/formats/test_pools.py checks the values."""


@frozen(kw_only=True)
class Case:
    template: Path
    environments: list[Path] = field(factory=list)
    prepare: Callable = lambda project: {}
    """Makes what the template expects to exist, and returns its parameters."""
    secrets: tuple[str, ...] = ()
    """The hidden parameters among them."""


class HeatRefused(Exception):
    pass


def compare(heats, ours, case, folder):
    """What Heat built and what Terraform built, each in a project of its own. A second plan must be empty."""
    written = "".join(path.read_text() for path in case.template.parent.glob("*.y*ml"))
    stack = _start_heat(heats, case)
    parameters = case.prepare(ours)
    written += json.dumps(parameters)
    words = [
        f"-p{name}={one if isinstance(one, str) else json.dumps(one)}" for name, one in parameters.items()
    ]
    words += [f"-e{path}" for path in case.environments]
    hostspread("synth", case.template, *words, "--stack", NAME, "-o", folder, cwd=folder.parent)
    secrets = {f"TF_VAR_{name}": parameters[name] for name in case.secrets}
    terraform = Terraform(folder / "stacks" / NAME, ours.env | secrets)
    applied = terraform.apply(status=None)
    expected = observe(heats, _finish_heat(heats, stack), written)
    assert applied.status == 0, applied.stderr
    terraform.assert_plans_empty()
    return expected, observe(ours, terraform.outputs(), written, added_metadata=POOL_MARKS)


def _start_heat(project, case):
    heat = project.cloud.orchestration
    files = heat.read_env_and_templates(
        template_file=str(case.template), environment_files=list(map(str, case.environments))
    )
    answer = heat.post("/stacks", json={"stack_name": NAME, "parameters": case.prepare(project), **files})
    if not answer.ok:
        raise HeatRefused(answer.json()["error"]["message"])
    return f"/stacks/{NAME}/{answer.json()['stack']['id']}"


def _finish_heat(project, path):
    """The outputs, as Terraform names and keeps them: it drops a null one."""

    def fetch(**options):
        return project.cloud.orchestration.get(path, params=options).json()["stack"]

    wait_for(lambda: fetch(resolve_outputs=False)["stack_status"] != "CREATE_IN_PROGRESS", "Heat's stack")
    stack = fetch()
    if stack["stack_status"] != "CREATE_COMPLETE":
        raise HeatRefused(stack["stack_status_reason"])
    outputs = {one["output_key"]: one.get("output_error") or one["output_value"] for one in stack["outputs"]}
    return {
        name.replace("/", "_").replace(":", "_"): value
        for name, value in outputs.items()
        if value is not None
    }


def differences(expected, actual, path=""):
    """One line for each place where two observations differ."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        keys = {**expected, **actual}
        pairs = [(f"{path}.{key}", expected.get(key, "nothing"), actual.get(key, "nothing")) for key in keys]
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        pairs = [(f"{path}[{n}]", *pair) for n, pair in enumerate(zip(expected, actual, strict=True))]
    else:
        return [] if expected == actual else [f"{path}: Heat has {expected!r}, and Terraform {actual!r}"]
    return [line for inner, one, other in pairs for line in differences(one, other, inner)]


def main():
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="parts of the samples' names; default: all")
    parser.add_argument("--lab", type=Path, help="the state of a running lab to use, and to leave full")
    parser.add_argument("--jobs", type=int, default=2, help="how many to compare at once")
    chosen = parser.parse_args()
    topology = default_topology() | {"hosts": {f"host{n}": {"zone": "az1"} for n in range(3)}}
    entries = [
        entry
        for entry in corpus_entries()
        if entry["format"] == "heat" and entry["core"] and any(part in entry["id"] for part in chosen.only)
    ]
    entries.sort(key=lambda entry: entry["expect"]["servers"])  # the quick ones first
    with (
        nullcontext(Lab.load(chosen.lab)) if chosen.lab else temporary(topology) as lab,
        ThreadPoolExecutor(chosen.jobs) as pool,
    ):
        for done in as_completed([pool.submit(_verdict, lab, entry) for entry in entries]):
            print(done.result(), flush=True)


def _verdict(lab, entry):
    with TemporaryDirectory() as name:
        folder = Path(name)
        hosting.copy_sample(entry, folder)
        environments = [folder / file for file in entry.get("environments", [])]
        case = Case(
            template=folder / entry["entry"],
            environments=environments,
            prepare=partial(hosting.prepare, entry),
        )
        try:
            lines = differences(*compare(Project(lab, folder), Project(lab, folder), case, folder / "out"))
            verdict = "\n    ".join(["differs", *(line[:400] for line in lines)]) if lines else "same"
        except HeatRefused as refusal:
            verdict = f"Heat cannot build it here: {refusal}"
        except Exception as failure:
            verdict = f"FAILED: {failure}"
    return f"{entry['id']}: {verdict}"


if __name__ == "__main__":
    main()
