"""What a tenant's `audit` says while a zone is dead, and after it is back."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from hostspread import Instance, LoadBalancer, Network, ServerPool, Subnet
from tests.support.commands import hostspread
from tests.support.faults import Reply
from tests.support.stacks import synthesize
from tests.support.waiting import wait_for


def build(stack):
    subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
    machine = {"subnet": subnet, "flavor": "m1.small", "image": "linux"}
    web = ServerPool(stack, "web", count=2, zones=["az1", "az2"], **machine)
    LoadBalancer(stack, "front", pool=web, port=80)
    Instance(stack, "bastion", zone="az1", **machine)


@pytest.mark.long
def test_an_outage_shows_in_the_findings_and_the_metrics(project, tmp_path):
    project.terraform(synthesize(tmp_path, build).folder).apply()
    guests, servers, octavia = project.guests, project.servers(), project.cloud.load_balancer

    def wait_until_pool_is(status):
        wait_for(lambda: [each.operating_status for each in octavia.pools()] == [status], f"a pool {status}")

    def audit(status):
        report = hostspread(
            "audit", "--format=json", "--fail-on=warning", env=project.env, status=status
        ).json
        loud = [each for each in report["findings"] if each["severity"] != "info"]
        return {each["summary"]: each["severity"] for each in loud if each["rule"] != "single-amphora"}

    for name in "test-web-0", "test-bastion":
        guests.kill_host(guests.host_of(servers[name].id))
    wait_until_pool_is("DEGRADED")
    assert {each.status for each in project.servers().values()} == {"ACTIVE"}
    assert audit(1) == {"test-web-0 gets no traffic from load balancer test-front": "warning"}
    assert "2 of 3 servers up" in hostspread("audit", env=project.env).stdout

    guests.make_sick(servers["test-web-1"].id)
    wait_until_pool_is("ERROR")
    assert audit(1)["load balancer test-front is in error"] == "error"
    text = hostspread("audit", "--format=prometheus", env=project.env, status=1).stdout
    values = {each.name: [one.value for one in each.samples] for each in text_string_to_metric_families(text)}
    assert values["hostspread_pool_members_up"] == values["hostspread_balancer_up"] == [0]
    assert (values["hostspread_balancer_backends"], values["hostspread_balancer_backends_up"]) == ([2], [0])

    everyone = hostspread("audit", "--all-projects", "--format=json", env=project.admin_env, status=1).json
    assert [each["up"] for each in everyone["balancers"] if each["project"] == project.name] == [False]

    guests.heal(servers["test-web-1"].id)
    guests.revive_hosts()
    wait_for(lambda: project.servers()["test-web-0"].status == "SHUTOFF", "Nova to see the dead guest")
    project.cloud.compute.start_server(servers["test-web-0"])
    wait_until_pool_is("ONLINE")
    assert audit(1) == {"test-bastion is in status SHUTOFF": "warning"}


def test_a_balancer_that_is_off_or_cannot_be_read_is_told(project, proxy):
    network, octavia = project.cloud.network, project.cloud.load_balancer
    subnet = network.create_subnet(network_id=network.create_network().id, cidr="10.0.0.0/24", ip_version=4)
    balancer = octavia.create_load_balancer(name="front", vip_subnet_id=subnet.id, is_admin_state_up=False)
    octavia.wait_for_load_balancer(balancer.id, interval=0.2)

    def said():
        findings = hostspread("audit", "--format=json", env=proxy.env).json["findings"]
        return [(each["severity"], each["summary"].partition(", so")[0]) for each in findings]

    assert said() == [("warning", "load balancer front is turned off")]
    proxy.inject(Reply(403, [], b"{}"), service="octavia", path="loadbalancers")
    assert said() == [("info", "these credentials may not see load balancers")]
    proxy.inject(Reply(400, [], b"{}"), service="octavia", path="loadbalancers")
    assert said() == [
        ("warning", "the audit may have missed pools, deleted members, detached volumes or an outage")
    ]
