"""`audit` is not green during an outage that its credentials can see."""

import pytest
from attrs import evolve

from hostspread.health.balancers import with_balancers
from hostspread.model.backends import Backend, BackendPool, Balancer
from hostspread.model.intent import Intent
from hostspread.model.project import Project
from hostspread.model.server import ServerSpec
from tests.support.auditing import audit_project
from tests.support.servers import a_server

WEB = Intent(stack="prod", pool="web")
OFF = ServerSpec(stays_off=True)


def server(name, **more):
    return a_server(address=name, id=name, name=name, host=name, zone="a", **more)


def backend(server_id, status, pool="http"):
    return Backend(
        id=f"{pool}/{server_id}",
        pool=BackendPool(id=pool, name=pool, balancer="front", provider="ovn"),
        server_id=server_id,
        address="10.0.0.9",
        enabled=status != "disabled",
        status="OFFLINE" if status == "disabled" else status,
    )


def fronted(*backends, **balancer):
    project = Project.of(server(name, intent=WEB, stack="prod") for name in ("web-0", "web-1"))
    return with_balancers(project, [Balancer(id="b", name="front", backends=backends, **balancer)])


def loud(project):
    return [(each.rule, each.severity) for each in audit_project(project).findings if each.severity != "info"]


@pytest.mark.parametrize(
    ("statuses", "up", "warned"),
    [
        ("ONLINE", True, False),
        ("NO_MONITOR", True, False),
        ("DRAINING", True, False),
        ("ERROR", False, True),
        ("OFFLINE", False, True),
        ("disabled", False, True),
        ("ERROR NO_MONITOR", False, True),
        ("ERROR ONLINE", True, True),
    ],
)
def test_a_member_is_up_if_its_balancer_sends_it_traffic(statuses, up, warned):
    own = [backend("web-0", status, f"pool-{number}") for number, status in enumerate(statuses.split())]
    project = fronted(*own, backend("web-1", "ONLINE", "pool-0"))
    report = audit_project(project)
    assert [each.up for each in report.servers] == [up, True] and report.pools[0].up == 1 + up
    assert loud(project) == ([("backend-down", "warning")] if warned else [])


def test_a_balancer_that_is_in_error_or_off_and_a_backend_that_is_no_server_are_told():
    assert loud(fronted(errors=("it has the provisioning status ERROR",))) == [("balancer-down", "error")]
    assert loud(fronted(enabled=False)) == [("balancer-down", "warning")]
    findings = audit_project(fronted(backend("", "ERROR"))).findings
    assert any("10.0.0.9 gets no traffic" in each.summary for each in findings)


def test_one_stack_keeps_only_the_balancers_in_front_of_it():
    project = fronted(backend("web-0", "ONLINE"), errors=("in error",))
    project = project.with_servers([server("other", stack="test")])
    assert loud(project.of_stack("prod")) and not loud(project.of_stack("test"))


def test_a_cloud_without_octavia_is_told():
    findings = audit_project(evolve(fronted(), octavia="absent")).findings
    assert any("has no Octavia" in each.summary for each in findings)


@pytest.mark.parametrize(
    ("live", "state", "warned"),
    [
        ({}, None, False),
        ({"stack": "prod"}, None, True),
        ({"stack": "prod", "spec": OFF}, None, False),
        ({"stack": "prod", "intent": WEB, "spec": OFF}, None, False),
        ({}, {}, True),
        ({}, {"spec": OFF}, False),
        ({"stack": "prod"}, {"spec": OFF}, True),  # a refresh records the status
    ],
)
def test_a_stopped_server_is_a_warning_if_it_is_declared_to_run(live, state, warned):
    project = Project.of([evolve(server("bastion", status="SHUTOFF"), **live)])
    if state is not None:
        project = project.with_state([evolve(server("bastion"), address="server.bastion", **state)])
    assert loud(project) == ([("server-down", "warning")] if warned else [])
