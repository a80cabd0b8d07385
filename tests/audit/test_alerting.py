"""What `audit` says of lost members, of a loss to come, and to a monitoring system."""

import json
import subprocess

import pytest
from attrs import evolve
from prometheus_client.parser import text_string_to_metric_families

from hostspread.cli import metrics
from hostspread.cli.maps.layout import lay_out
from hostspread.cloud.cinder import LiveVolume
from hostspread.cloud.neutron import Port
from hostspread.findings import InputError
from hostspread.health.leftovers import with_missing_members, with_missing_volumes
from hostspread.health.losses import Lost, find_places
from hostspread.model.group import Group
from hostspread.model.intent import RETIRED, Intent
from hostspread.model.project import Project
from tests.support.auditing import audit_project
from tests.support.commands import run
from tests.support.servers import a_server
from tools.promtool import PROMTOOL
from tools.steps import ROOT

QUORUM = Intent(stack="prod", pool="db", quorum="majority")


def at(name, host, **more):
    return a_server(address=name, id=name, name=name, host=host, zone=host[0], **more)


def quorum(*hosts, **more):
    return [at(f"db-{number}", host, intent=QUORUM, **more) for number, host in enumerate(hosts)]


def said(project, **options):
    return {each.rule: each for each in audit_project(project, **options).findings}


def test_deleted_members_are_known_from_the_state_or_from_their_ports():
    members = quorum("a1", "b1", "c1")
    left = Project.of(members[:1])
    ports = [Port(id=f"p{n}", name=f"db-{n}", server_id="" if n else "db-0") for n in range(3)]
    for project in left.with_state(members), with_missing_members(left, ports):
        found = said(project)
        assert "1 of 3 members up" in found["below-minimum"].summary
        assert "hostspread repair STACK_FOLDER" in found["server-missing"].fix
    retired = [ports[0], *(evolve(port, description=RETIRED) for port in ports[1:])]
    assert "server-missing" not in said(with_missing_members(left, retired))


def test_a_pool_says_whether_it_was_declared_and_stays_whole_in_one_stack():
    behind = [at(name, "a1", stack=name, balancers=("front/web",)) for name in ("blue", "green")]
    counted = [evolve(at(f"s{n}", "b1"), address=f"server.counted[{n}]") for n in range(2)]
    project = Project.of([*behind, *counted])
    pools = audit_project(project).pools
    assert {pool.name: pool.declared for pool in pools} == {"front/web": True, "server.counted": False}
    [pool] = audit_project(project.of_stack("blue")).pools
    assert pool.members == ("blue", "green")
    hidden = audit_project(evolve(project, octavia="forbidden")).findings
    assert any("may not see load balancers" in each.summary for each in hidden)


def test_a_member_without_its_volume_is_down():
    held = [{}, {"db-1": False}, {"db-2": False}]
    project = Project.of(at(f"db-{n}", f"h{n}", intent=QUORUM, attached=own) for n, own in enumerate(held))
    volumes = [LiveVolume(id=f"db-{number}", name=f"db-{number}-data") for number in range(3)]
    assert "volume missing" in said(with_missing_volumes(project, volumes))["server-down"].summary


def test_hosts_that_cannot_be_seen_or_are_disabled_are_told():
    hidden = audit_project(Project.of(quorum("a1", "b1", "c1"))).findings
    assert any("whether hosts are alive" in each.summary and each.severity == "info" for each in hidden)
    assert "--drain a1" in said(Project.of(quorum("a1", host_state="disabled")))["host-disabled"].fix


def test_servers_with_like_names_on_one_host_and_an_empty_group_draw_a_word():
    brokers = [at(f"mq-{number}", "a1") for number in range(3)]
    assert "mq-0, mq-1, mq-2 have like names" in said(Project.of(brokers))["shared-host"].summary
    assert "shared-host" not in said(Project.of([at("mq-1", "a1"), at("mq-2", "a2"), at("web-1", "a1")]))
    group = Group(key="g", id="g", name="apart", policy="anti-affinity")
    found = said(Project.of([evolve(each, grouped=True) for each in brokers], [group]))
    assert "was deleted" not in found["group-gone"].summary and "empty-group" in found


def test_a_loss_that_breaks_a_pool_is_an_error_and_shows_on_the_map():
    project = Project.of([*quorum("a1", "a2", "b1"), at("bastion", "a1")])
    assert {"loss-breaks-pool", "loss-takes-servers"} & said(project, lost=Lost(("a1",))).keys() == {
        "loss-takes-servers"
    }
    report = audit_project(project, lost=Lost(("a",)))
    assert [each.rule for each in report.errors] == ["loss-breaks-pool"]
    assert lay_out(report).pools[0].cells[-1].text == "fails: 1 left"
    with pytest.raises(InputError, match="no host or zone 'a9'"):
        find_places("--lose", ["a9"], [project])


def exported():
    project = evolve(Project.of(quorum("a1", "a2", "b1", status="SHUTOFF")), name='shop "1"\n')
    report = audit_project(project)
    return metrics.render(report, report.findings, at=1.0)


def test_metrics_carry_each_pools_figures_and_names_stay_text():
    families = {each.name: each.samples for each in text_string_to_metric_families(exported().decode())}
    assert all(name.startswith("hostspread_") for name in families)
    [up], [needed] = families["hostspread_pool_members_up"], families["hostspread_pool_members_needed"]
    assert (up.value, needed.value, up.labels) == (0, 2, {"project": 'shop "1"\\n', "pool": "prod/db"})


@pytest.mark.long
@pytest.mark.skipif(not PROMTOOL.exists(), reason="promtool comes from apt, or from PATH")
def test_promtool_accepts_the_metrics_and_the_example_alert_fires(tmp_path):
    subprocess.run([PROMTOOL, "check", "metrics"], input=exported(), check=True)
    run(PROMTOOL, "check", "rules", ROOT / "examples/alerts.yml")
    lines = [line.rsplit(" ", 1) for line in exported().decode().splitlines() if "pool_members" in line[:30]]
    series = [{"series": name, "values": value} for name, value in lines if not name.startswith("#")]
    alert = {"expr": 'count(ALERTS{alertname="PoolBelowQuorum"})', "exp_samples": [{"value": 1}]}
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [alert]}
    (tmp_path / "test.yml").write_text(
        json.dumps({"rule_files": [str(ROOT / "examples/alerts.yml")], "tests": [test]})
    )
    run(PROMTOOL, "test", "rules", tmp_path / "test.yml")
