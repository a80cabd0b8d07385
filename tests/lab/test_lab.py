"""The lab and its fixtures, on which every other lab test's word depends."""

import os
import socket

import pytest

from tests.lab import control, processes
from tests.lab.layout import HOST
from tests.support.commands import run
from tests.support.waiting import wait_for
from tools.steps import ROOT


def test_a_project_lists_what_it_holds_and_is_emptied(project):
    cloud, network = project.cloud, project.cloud.network
    net = network.create_network(name="net")
    subnet = network.create_subnet(name="subnet", network_id=net.id, cidr="10.0.0.0/24", ip_version=4)
    public = network.find_network("public").id
    router = network.create_router(name="router", external_gateway_info={"network_id": public})
    network.add_interface_to_router(router, subnet=subnet.id)
    port = network.create_port(name="port", network_id=net.id)
    network.create_trunk(name="trunk", port_id=port.id)
    network.create_ip(floating_network_id=public, port_id=port.id)
    network.create_security_group(name="firewall")
    cloud.block_storage.create_volume(name="volume", size=1)
    cloud.compute.create_server_group(name="group", policy="affinity")
    cloud.load_balancer.create_load_balancer(name="balancer", vip_subnet_id=subnet.id)
    cloud.orchestration.create_stack(name="stack", template={"heat_template_version": "2021-04-16"})
    cloud.compute.create_server(
        name="server",
        image_id=cloud.image.find_image("linux").id,
        flavor_id=cloud.compute.find_flavor("m1.small").id,
        networks=[{"port": port.id}],
    )
    wait_for(lambda: project.servers()["server"].status == "ACTIVE", "the server to start")

    assert set(project.leftovers()) >= {
        "network net",
        "subnet subnet",
        "router router",
        "port port",
        "trunk trunk",
        "security group firewall",
        "volume volume",
        "server group group",
        "load balancer balancer",
        "stack stack",
        "server server",
    }
    project.clean_up()
    assert project.leftovers() == []
    assert [found.name for found in network.networks()] == ["public"]
    assert [*cloud.compute.servers(), *cloud.block_storage.volumes(), *network.ips()] == []


@pytest.mark.slow
def test_a_developers_credentials_never_reach_a_test():
    script = "import tests.conftest, os; print(sorted(name for name in os.environ if name.startswith('OS_')))"
    seen = run("python", "-c", script, cwd=ROOT, env={"OS_CLOUD": "production", "OS_PASSWORD": "x"})
    assert seen.stdout.strip() == "['OS_CLIENT_CONFIG_FILE', 'OS_CLIENT_SECURE_FILE']"


@pytest.mark.lab
def test_a_taken_port_is_named_and_nothing_starts(tmp_path):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(processes.LabError, match=f"Port {port} is taken"):
            control.start(tmp_path, base_port=port)
    assert not processes.running(tmp_path)


def test_a_process_that_reuses_a_recorded_id_is_not_the_labs(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/pids").write_text(f'["nova", {os.getpid()}, 0]\n')
    assert not processes.running(tmp_path)


def test_security_groups_start_with_neutrons_stock_rules(project):
    project.cloud.network.create_security_group(name="new")
    groups = project.cloud.network.security_groups(project_id=project.id)
    assert {one.name: sorted(rule["direction"] for rule in one.security_group_rules) for one in groups} == {
        "default": ["egress", "egress", "ingress", "ingress"],
        "new": ["egress", "egress"],
    }
