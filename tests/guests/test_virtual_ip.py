"""Real keepalived moves a virtual IP, and a client with restricted egress follows it."""

import time

import pytest
from attrs import evolve

from hostspread import Instance, Network, ServerPool, Subnet, VirtualIP, tcp
from tests.lab.packets import arrives, plugged
from tests.support.stacks import synthesize
from tests.support.waiting import wait_for

KEEPALIVED = """
vrrp_instance db {{
    version 3
    interface eth0
    virtual_router_id 7
    priority {priority}
    advert_int 1
    virtual_ipaddress {{
        {address}
    }}
}}
"""


def start_keepalived(member, address, priority, folder):
    config = folder / f"{member.name}.conf"
    config.write_text(KEEPALIVED.format(priority=priority, address=address))
    pids = f"--pid={pid_file(member)}", f"--vrrp_pid={pid_file(member)}.vrrp"
    member.wire.run("keepalived", "--vrrp", "--no-syslog", f"--use-file={config}", *pids)


def stop_keepalived(member):
    member.wire.run("sh", "-c", f"kill $(cat {pid_file(member)})")


def pid_file(member):
    return f"/run/{member.wire.id}.pid"


@pytest.mark.parametrize("cidr", ["10.0.0.0/24", "fd00:1::/64"])
def test_a_restricted_client_follows_the_virtual_ip(cidr, project, switch, deploy_network, tmp_path):
    def build(stack):
        subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr=cidr)
        common = {"subnet": subnet, "flavor": "m1.small", "image": "linux"}
        primary = VirtualIP(stack, "primary", subnet=subnet)
        db = ServerPool(stack, "db", **common, count=2, virtual_ips=[primary], restrict_egress=True)
        db.allow_from(Instance(stack, "client", **common, restrict_egress=True), tcp(5432))
        Instance(stack, "other", **common)

    deploy_network(synthesize(tmp_path, build))
    ports = {port.name: port for port in project.cloud.network.ports() if port.name.startswith("test-")}
    address = ports.pop("test-primary").fixed_ips[0]["ip_address"]
    with plugged(switch, project.cloud, list(ports.values())) as hosts:
        first, second, client, other = (hosts[f"test-{name}"] for name in ("db-0", "db-1", "client", "other"))

        def holders():
            return [one for one in (first, second) if f" {address}/" in one.wire.run("ip", "address")]

        def assert_only_one_serves(member):
            wait_for(lambda: holders() == [member], f"only {member.name} to hold {address}")
            time.sleep(5)  # a member that hears no adverts takes the address within four seconds
            assert holders() == [member]
            virtual = evolve(member, address=address)
            assert arrives(client, virtual, "tcp", 5432, seconds=15)
            assert not arrives(client, virtual, "tcp", 22, seconds=1.5)
            assert not arrives(other, virtual, "tcp", 5432, seconds=1.5)

        start_keepalived(first, address, 200, tmp_path)
        start_keepalived(second, address, 100, tmp_path)
        assert_only_one_serves(first)
        stop_keepalived(first)
        assert_only_one_serves(second)
        start_keepalived(first, address, 200, tmp_path)
        assert_only_one_serves(first)
        for member in first, second:
            stop_keepalived(member)
