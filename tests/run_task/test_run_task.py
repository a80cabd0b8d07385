"""`run-task` against the stand-in."""

import json
from datetime import UTC, datetime
from urllib.error import URLError

import pytest

from hostspread import ServerPool
from hostspread.operations.run_task.judge import Judging
from hostspread.operations.run_task.protocol import MAX_PLAN_BYTES, Origin
from hostspread.operations.run_task.server import AT_ONCE, MAX_BODY_BYTES, MOST_WAITING
from tests.compute.samples import basics
from tests.support.commands import hostspread
from tests.support.planning import QUORUM, SERVER, kept, plan, replaced, server
from tests.support.run_tasks import TOKEN, run_task
from tests.support.stacks import synthesize
from tests.support.waiting import wait_for
from tools.steps import ROOT

pytestmark = pytest.mark.slow


def quorum_plan(going):
    members = {f"{SERVER}.db-{n}": server(f"db-{n}", metadata=QUORUM) for n in range(3)}
    changes = (
        replaced(*each, user_data="hunter2") if n < going else kept(*each)
        for n, each in enumerate(members.items())
    )
    return json.dumps(plan(*changes)).encode()


SAFE, UNSAFE = quorum_plan(1), quorum_plan(3)


def outcomes(result):
    return {
        each["attributes"]["outcome-id"].rpartition("-")[0]: each["attributes"]
        for each in result["relationships"]["outcomes"]["data"]
    }


def test_a_plan_passes_or_fails_and_the_token_goes_to_the_origin_alone():
    with run_task() as task:
        task.service.first_replies += [(204, {}, b""), (503, {}, b"")]
        assert task.judge(SAFE)["attributes"]["status"] == "passed"
        failed = task.judge(UNSAFE)
        outcome = outcomes(failed)["too-few-up"]
        assert (failed["attributes"]["status"], outcome["tags"]["Severity"][0]["level"]) == (
            "failed",
            "error",
        )
        assert "**Fix:** change at most 1 at a time" in outcome["body"]
        assert "relationships" not in task.judge(UNSAFE, capabilities={"outcomes": False})
        assert {each[2] for each in task.service.api.requests} == {f"Bearer {TOKEN}"}
        assert {each[2] for each in task.service.archive.requests} == {None}
        log = task.stop()
    assert "run-1: failed (too-few-up)" in log and TOKEN not in log and "hunter2" not in log


def test_a_request_that_cannot_be_trusted_calls_nothing():
    with run_task() as task:
        service = task.service
        assert task.ask("/healthz") == 200
        assert task.send(service.request(SAFE), key="another") == task.ask("/", b"not JSON") == 401
        assert task.send(b"not JSON") == task.send(b"[]") == task.send(b"[" * 100_000) == 400
        assert task.send(b" " * (MAX_BODY_BYTES + 1)) == 413
        assert task.send(service.request(SAFE, task_result_callback_url=f"{service.archive.url}/x")) == 400
        assert task.send(service.request(SAFE, access_token="test-token")) == 200
        task.stop()
        assert service.api.requests == service.archive.requests == []


def test_json_that_is_no_plan_is_a_fault_that_cannot_be_waived():
    [finding] = Judging(waivers=[("task-failed", "never")]).verdict("[]", datetime.now(UTC)).findings
    assert (finding.rule, finding.severity) == ("task-failed", "error")


def test_what_cannot_be_judged_fails_with_the_reason():
    with run_task("--waive", "task-failed", "never") as task:
        service = task.service

        def reason(plan=SAFE, **changes):
            attributes = task.judge(plan, **changes)["attributes"]
            assert attributes["status"] == "failed"
            return attributes["message"]

        assert "post-plan stage" in reason(stage="pre_plan", plan_json_api_url=None)
        assert "not under --origin" in reason(plan_json_api_url=f"{service.archive.url}/run-0")
        assert service.archive.requests == []
        assert "not valid JSON" in reason(b"<html>")
        assert "not a plan" in reason(b"{}") and "not a plan" in reason(b'"main.tf"')
        assert "larger than the limit" in reason(b" " * (MAX_PLAN_BYTES + 1))
        service.first_replies.append((404, {}, b""))
        assert "status 404" in reason()
        service.first_replies += [(307, {"Location": f"{service.api.url}/again"}, b"")] * 2
        assert "status 307" in reason()


def test_it_answers_at_once_bounds_its_queue_and_finishes_its_work_on_sigterm():
    with run_task() as task:
        service = task.service
        service.open.clear()
        first, *others = [
            service.request(UNSAFE),
            *(service.request(SAFE, plan_json_api_url=None) for _ in range(MOST_WAITING + 3)),
        ]
        assert task.send(first) == task.send(first) == 200
        statuses = [task.send(each) for each in others]
        assert statuses == [200] * (MOST_WAITING - 1) + [503] * 4
        task.process.terminate()

        def closed():
            try:
                return not task.ask("/healthz")
            except (URLError, ConnectionError):
                return True

        wait_for(closed, "it to stop listening")
        service.open.set()
        task.process.communicate()
        assert task.process.returncode == 0 and "too-few-up" in outcomes(service.result(first))
        assert sum(method == "PATCH" for method, *_ in service.api.requests) == MOST_WAITING


def test_plans_that_are_unfinished_hold_up_no_other_run():
    with run_task() as task:
        service = task.service
        stuck = [service.request(UNSAFE) for _ in range(AT_ONCE + 1)]
        service.unfinished.update(request["run_id"] for request in stuck)
        assert {task.send(request) for request in stuck} == {200}
        assert task.judge(SAFE)["attributes"]["status"] == "passed"
        assert sum(method == "PATCH" for method, *_ in service.api.requests) == 1
        service.unfinished.clear()
        assert all("too-few-up" in outcomes(service.result(request)) for request in stuck)


def test_no_empty_list_of_outcomes_is_sent_and_a_refused_result_is_sent_with_less():
    with run_task() as task:
        service = task.service
        assert "relationships" not in task.judge(quorum_plan(0))
        service.first_replies += [(200, {}, UNSAFE), (422, {}, b"{}"), (422, {}, b"{}")]
        task.send(service.request(UNSAFE))
        assert task.stop().count("not taken") == 0
        whole, plain, bare = (json.loads(body)["data"] for *_, body in service.api.requests[-3:])
    assert "relationships" in whole and "relationships" not in plain and plain["attributes"]["message"]
    assert bare["attributes"] == {"status": "failed"}


def test_each_workspace_is_judged_with_its_own_credentials(project):
    flags = "--workspace-cloud=other/*=lab-admin", "--workspace-cloud=pro*=lab"
    with run_task(*flags, env={"OS_CLIENT_CONFIG_FILE": str(project.clouds_file)}) as task:
        assert (
            f"project {project.name}, region"
            in task.judge(json.dumps(plan()).encode())["attributes"]["message"]
        )
        assert "wrong-project" in outcomes(task.judge(SAFE))
        assert task.judge(SAFE, workspace_name="test")["attributes"]["status"] == "passed"


def test_a_quorum_reaches_check_too(project, tmp_path):
    def build(stack):
        ServerPool(stack, "db", **basics(stack, routed=False), count=3)

    folder = synthesize(tmp_path, build).folder
    project.terraform(folder).plan()
    with run_task("--inventory", str(ROOT / "tests/lab/topology.json"), "--quorum", "*db=3") as task:
        found = outcomes(task.judge((folder / "plan.json").read_bytes()))
    assert "its quorum of 3" in found["host-loss"]["description"]


def test_it_does_not_start_without_a_key_or_with_plain_http_elsewhere():
    words = "run-task", "--listen=127.0.0.1:0", "--origin"
    assert "there is no key" in hostspread(*words, "https://example.org", status=2).stderr
    assert (
        "not a plain https"
        in hostspread(*words, "http://example.org", env={"HOSTSPREAD_HMAC_KEY": "k"}, status=2).stderr
    )


@pytest.mark.parametrize(
    ("url", "admitted"),
    [
        ("https://tf.example.org:443/team/api/x", True),
        ("https://tf.example.org.example.com/team/x", False),
        ("https://tf.example.org@example.com/team/x", False),
        ("https://tf.example.org:8443/team/x", False),
        ("http://tf.example.org/team/x", False),
        ("https://tf.example.org/teams/x", False),
        ("https://tf.example.org/team/%2e%2e/x", False),
        (7, False),
    ],
)
def test_what_is_under_an_origin(url, admitted):
    assert bool(Origin.of("https://tf.example.org/team").admit(url)) == admitted


def test_real_plans_are_guarded_and_checked(project, tmp_path):
    def planned(**changes):
        stack = synthesize(
            tmp_path,
            lambda stack: ServerPool(
                stack, "db", **basics(stack, routed=False) | changes, count=3, quorum=True
            ),
        )
        project.terraform(stack.folder).plan()
        return stack.folder, (stack.folder / "plan.json").read_bytes()

    with run_task("--inventory", str(ROOT / "tests/lab/topology.json"), env=project.env) as task:
        assert "unknown-name" in outcomes(task.judge(planned(flavor="m1.tiny")[1]))
        folder, first = planned()
        assert task.judge(first)["attributes"]["status"] == "passed"
        project.terraform(folder).run("apply", "tfplan")
        assert "too-few-up" in outcomes(task.judge(planned(image="untyped")[1]))
