"""What a run's variables may allow, and `roll` under a mandatory task."""

import json
import re
import shlex
import sys
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostspread.findings.waivers import Waiver
from hostspread.impact import task_consent
from hostspread.impact.options import GuardOptions
from hostspread.model.consent import ENVIRONMENT_VARIABLE, VARIABLE, allowed_harms
from hostspread.operations.run_task.judge import Judging
from tests.support.commands import hostspread
from tests.support.planning import QUORUM, SERVER, VOLUME, deleted, kept, plan, replaced, server
from tests.support.quorum import declare_quorum
from tests.support.run_tasks import run_task

MEMBERS = [(f"{SERVER}.db-{n}", server(f"db-{n}", metadata=QUORUM)) for n in range(3)]
ALL = [replaced(*each, user_data="new") for each in MEMBERS]
TWO = [*ALL[:2], kept(*MEMBERS[2])]
DATA = deleted(f"{VOLUME}.data", {"id": "id-data", "name": "data", "size": 1})
MANDATORY_TASK = """\
import subprocess, sys
from datetime import UTC, datetime
from hostspread.operations.run_task.judge import Judging

status = subprocess.call(["terraform", *sys.argv[1:]])
for saved in [word[5:] for word in sys.argv if word.startswith("-out=") and status != 1]:
    plan = subprocess.check_output(["terraform", sys.argv[1], "show", "-json", saved], text=True)
    task = Judging(accept_consent=%s)
    if failing := task.failing(task.verdict(plan, datetime.now(UTC)).findings):
        sys.exit(f"the task failed: {failing}")
sys.exit(status)
"""


def with_consent(changes, value):
    return json.dumps(plan(*changes) | {"variables": {VARIABLE: {"value": value}}})


def refused(changes, value, *, hours=0, stage="post_plan", accept=True):
    task = Judging(accept_consent=accept).for_run("acme", "prod", stage)
    verdict = task.verdict(with_consent(changes, value), datetime.now(UTC) + timedelta(hours=hours))
    return {finding.rule for finding in task.failing(verdict.findings)}


def from_roll(*, preview=False, quorum=None, destroy=(), waive=()):
    waivers = [Waiver(target, "why") for target in waive]
    variables = task_consent.roll_variables(GuardOptions.of(quorum, destroy), waivers, preview=preview)
    return variables[ENVIRONMENT_VARIABLE]


def test_a_preview_passes_only_with_the_switch_in_time_and_unapplied():
    value = from_roll(preview=True)
    assert refused(ALL, value) == set()
    for how in {"accept": False}, {"hours": 13}, {"stage": "pre_apply"}:
        assert refused(ALL, value, **how) == {"too-few-up"}
    assert refused([*ALL, DATA], value) == {"data-volume-destroyed"}


def test_a_step_carries_what_its_user_allowed_and_no_more():
    assert refused([*TWO, DATA], from_roll()) == {"too-few-up", "data-volume-destroyed"}
    allowed = from_roll(quorum={"*db": 1, "gone": 2}, destroy=[f"{VOLUME}.data"])
    assert refused([*TWO, DATA], allowed) == set()
    assert refused([*ALL, DATA], allowed) == {"too-few-up"}
    assert refused(TWO, from_roll(waive=["too-few-up"])) == set()


@pytest.mark.parametrize(
    "value", [None, 7, [], "", "waive:too-few-up", "waive:too-few-up@2999-01-01T00:00:00Z"]
)
def test_a_value_with_no_near_end_allows_nothing(value):
    assert refused(ALL, value) == {"too-few-up"}


@given(st.text(st.characters(codec="utf-8")))
def test_any_name_travels_as_it_is(name):
    items = allowed_harms(from_roll(quorum={name: 2}, destroy=[name]), datetime.now(UTC))
    assert task_consent.carried_options(items) == GuardOptions.of({name: 2}, [name])


@pytest.mark.slow
def test_a_refusal_prints_the_value_that_lets_just_that_through():
    with run_task("--accept-consent") as task:

        def judged(changes, value=""):
            return task.judge(with_consent(changes, value).encode())["attributes"]

        value = re.search(rf"{ENVIRONMENT_VARIABLE}=(\S+)", judged(ALL)["message"])[1]
        assert judged(ALL, value)["status"] == "passed"
        assert judged([*ALL, DATA], value)["status"] == "failed"


@pytest.mark.long
def test_roll_works_under_a_mandatory_task_that_accepts_consent(project, tmp_path):
    folder = declare_quorum(tmp_path)
    project.terraform(folder).apply()
    before = {each.id for each in project.servers().values()}
    declare_quorum(tmp_path, user_data="two")
    if VARIABLE not in (folder / "cdk.tf.json").read_text():
        (folder / "consent.tf").write_text(f'variable "{VARIABLE}" {{ default = "" }}')
    (program := tmp_path / "terraform-with-task").touch(0o700)

    def roll(accept, status):
        program.write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", MANDATORY_TASK % accept])} "$@"'
        )
        return hostspread(
            "roll",
            folder,
            "--auto-approve",
            "--ready=true",
            "--terraform",
            program,
            env=project.env,
            status=status,
        )

    assert "too-few-up" in roll(accept=False, status=None).output
    assert {each.id for each in project.servers().values()} == before
    roll(accept=True, status=0)
    assert before.isdisjoint(each.id for each in project.servers().values())
