"""`audit` as a tenant, on a lab where policies can be broken and pages are short."""

import json

import pytest
import requests

from hostspread.cloud.nova import Nova
from hostspread.model.intent import GROUPED, Intent
from tests.lab.layout import OPTIONAL, default_topology
from tests.support.auditing import audit_project
from tests.support.commands import hostspread
from tests.support.project import new_project
from tests.support.quorum import copy_plain, upload_image
from tests.support.waiting import wait_for

pytestmark = [pytest.mark.lab, pytest.mark.xdist_group("audit")]
PAGE = 4
AWKWARD = '<img src=x onerror="alert(1)"> [bold]数据库'


@pytest.fixture(scope="module")
def careless_lab(own_lab):
    nova = {"api": {"max_limit": PAGE}, "workarounds": {"disable_group_policy_check_upcall": True}}
    hosts = {name: {"zone": zone} for name, zone in [("a", "az1"), ("b", "az1"), ("c", "az2")]}
    with own_lab(default_topology() | {"hosts": hosts, "config": {"nova": nova}}, without=OPTIONAL) as lab:
        yield lab


@pytest.fixture(scope="module")
def troubled(careless_lab):
    """An administrator forces hosts. Everything else is done as a tenant."""
    with new_project(careless_lab) as project:
        cloud = project.cloud
        image, foreign = (
            cloud.image.find_image("linux"),
            upload_image(cloud, "foreign", hw_architecture="s390x"),
        )
        flavor = cloud.compute.find_flavor("m1.small")

        def boot(name, policy, places, image=image, rules=None, metadata=None):
            group = cloud.compute.create_server_group(
                name=name, policy=policy, **{"rules": rules} if rules else {}
            )
            for number, place in enumerate(places):
                project.admin.compute.create_server(
                    name=f"{name}-{number}",
                    flavor_id=flavor.id,
                    image_id=image.id,
                    networks="none",
                    availability_zone=place,
                    scheduler_hints={"group": group.id},
                    metadata=metadata or {},
                )
            return group

        quorum = Intent(stack="prod", pool="db", quorum="majority").to_metadata()
        boot("db", "anti-affinity", ["az1:a", "az1:a", "az2:c"], metadata=quorum)
        boot("capped", "anti-affinity", ["az1:b", "az1:b"], rules={"max_server_per_host": 2})
        boot(AWKWARD, "soft-anti-affinity", ["az2:c", "az2:c"])
        boot("pair", "affinity", ["az1:a", "az1:b"])
        boot("failed", "anti-affinity", ["az1", "az1"], image=foreign)
        lost = boot("orphan", "soft-affinity", ["az1:a"], metadata={GROUPED: "true"})
        wait_for(lambda: all(each.status != "BUILD" for each in project.servers().values()), "the builds")
        cloud.compute.delete_server_group(lost)
        cloud.compute.rescue_server(project.servers()["capped-1"])
        wait_for(lambda: project.servers()["capped-1"].status == "RESCUE", "the rescue")
        yield project


def summaries(result, rule):
    return sorted(each["summary"] for each in result["findings"] if each["rule"] == rule)


def test_a_tenant_finds_each_fault_and_no_other(troubled):
    result = hostspread("audit", "--format=json", env=troubled.env, status=1).json

    assert result["complete"] and len(result["servers"]) == 12 and len(result["groups"]) == 5
    assert summaries(result, "policy-broken") == [  # not `capped`, and not the two that are on no host
        "affinity group pair is spread over 2 hosts",
        "anti-affinity group db has 2 members on one host, and allows 1",
    ]
    assert summaries(result, "soft-policy-unmet") == [
        f"soft-anti-affinity group {AWKWARD} has 2 members on one host"
    ]
    assert summaries(result, "server-down") == ["capped-1 is in status RESCUE"]
    assert summaries(result, "below-minimum") == ["group failed has 0 of 2 members up, and its quorum is 1"]
    assert ["orphan-0" in each for each in summaries(result, "group-gone")] == [True]
    errors = [each for each in result["findings"] if each["rule"] == "server-error"]
    assert [each["details"][0].startswith("Nova says: No valid host") for each in errors] == [True, True]
    assert "no host passed the scheduler" in errors[0]["details"][1]
    [db] = [each for each in result["pools"] if each["name"] == "prod/db"]
    assert (db["up"], db["needed"], db["worst_host"]["left"]) == (3, 2, 1)
    assert db["worst_zone"] == {"where": "az1", "left": 1, "survives": False}


def test_both_maps_show_every_server_and_names_stay_text(troubled, tmp_path):
    file = tmp_path / "my audit.html"
    printed = hostspread("audit", "--html", file, env=troubled.env | {"COLUMNS": "200"}, status=1).stdout
    drawn, page = printed.partition("Quorum")[0], file.read_text()

    assert all(name in drawn for name in troubled.servers()) and "not placed" in drawn
    assert f"Project {troubled.name}" in page and "<img" not in page
    assert "&lt;img src=x onerror=&#34;alert(1)&#34;&gt; [bold]数据库-1" in page


def test_one_stack_can_be_picked(troubled):
    result = hostspread("audit", "--format=json", "--stack=prod", env=troubled.env, status=1).json
    assert sorted(each["name"] for each in result["servers"]) == ["db-0", "db-1", "db-2"]
    assert "did you mean 'prod'" in hostspread("audit", "--stack=prd", env=troubled.env, status=2).stderr


def test_an_api_without_microversions_says_what_it_cannot_show(troubled):
    legacy = {"OS_COMPUTE_ENDPOINT_OVERRIDE": f"{troubled.lab.url('nova')}/v2"}
    result = hostspread("audit", "--format=json", env=troubled.env | legacy, status=1).json

    assert len(result["servers"]) == 12 and len(summaries(result, "server-error")) == 2
    assert any("group db" in each for each in summaries(result, "policy-broken"))
    capped = [each for each in result["findings"] if "group capped has 2 members" in each["summary"]]
    assert "too old to show max_server_per_host" in capped[0]["details"][-1]


class Line(requests.adapters.HTTPAdapter):
    """The way to the real Nova. It counts requests, and drops those whose address has some text."""

    def __init__(self, drop=None):
        super().__init__()
        self.drop, self.sent = drop, 0

    def send(self, request, **options):
        self.sent += 1
        if self.drop and self.drop in request.url:
            raise requests.ConnectionError("dropped")
        return super().send(request, **options)


def census_over(line, project):
    nova, session, url = Nova(project.cloud), project.cloud.session.session, project.lab.url("nova")
    session.mount(url, line)
    try:
        return nova.project()
    finally:
        del session.adapters[url]


def test_there_is_a_request_for_each_page_and_none_for_a_server(troubled):
    line = Line()
    assert len(census_over(line, troubled).servers) == 12
    assert line.sent == (12 // PAGE + 1) + (2 + 1)  # each list ends with an empty page


@pytest.mark.parametrize("drop", ["marker=", "offset=4"])
def test_a_list_that_breaks_off_is_partial_and_accuses_nobody(troubled, drop):
    census = census_over(Line(drop), troubled)
    findings = audit_project(census).findings

    assert "broke off after 4" in findings[0].details[0] and findings[0].rule == "partial-audit"
    assert {each.rule for each in findings}.isdisjoint({"group-gone", "below-minimum"})


def test_plain_terraform_learns_of_a_retired_flavor_a_lost_group_and_a_rescue(careless_lab, tmp_path):
    with new_project(careless_lab) as project:
        flavor = project.admin.compute.create_flavor(name="m0.old", vcpus=1, ram=512, disk=1)
        folder = copy_plain(tmp_path) / "node"
        group = project.cloud.compute.create_server_group(name="apart", policy="anti-affinity")
        values = {"name": "one", "image": "linux", "flavor": "m0.old", "user_data": "", "note": ""}
        (folder / "terraform.tfvars.json").write_text(json.dumps(values | {"group": group.id}))
        terraform = project.terraform(folder)
        terraform.apply()
        project.admin.compute.delete_flavor(flavor)

        def guard(*options, status):
            terraform.plan(*options)
            return hostspread(
                "guard", folder / "plan.json", "--quorum", f"{group.id}=0", status=status
            ).stdout

        assert "the cloud changed, not the code: the flavor 'm0.old' was retired" in guard(status=1)
        successor = guard("-var=flavor=m1.small", status=0)
        assert "cloud-changed" not in successor and "Nova cannot resize" in successor

        project.cloud.compute.delete_server_group(group)
        (tmp_path / "state.json").write_text(terraform.run("show", "-json").stdout)
        assert "group-gone" in hostspread("audit", "--state", tmp_path / "state.json", env=project.env).stdout

        server = project.servers()["one"]
        project.cloud.compute.rescue_server(server)
        wait_for(lambda: project.servers()["one"].status == "RESCUE", "the rescue")
        blocked = hostspread("roll", folder, env=project.env, status=2).stderr
        assert f"openstack server unrescue {server.id}" in blocked
