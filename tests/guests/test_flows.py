"""Each bundled stack's rules, as real OVN flows, against what its program asks for."""

from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address, ip_network
from itertools import permutations

import pytest
from attrs import evolve

from hostspread.compute.servers import Servers
from hostspread.network.security_group import Secured
from tests.lab.packets import arrives, plugged
from tests.stacks.bundled import CONTEXT, NAMES, bundled

OUTSIDE = "198.51.100.7"  # an address for examples, which a port of this test holds
UNUSED_PORT = 9


class Program:
    """What a program asked for, taken from its calls and not from the rules that they became."""

    def __init__(self, monkeypatch):
        self.members, self.allowed = {}, []
        declare, allow = Servers._declare, Secured._allow

        def declaring(servers, members, **options):
            self.members[servers] = [member.server_name for member in members]
            declare(servers, members, **options)

        def allowing(own, direction, peer, traffic, version):
            source, target = (peer, own) if direction == "ingress" else (own, peer)
            if isinstance(target, Secured) and version != 6:
                self.allowed += [(source, target, each) for each in (traffic, *traffic._others)]
            allow(own, direction, peer, traffic, version)

        monkeypatch.setattr(Servers, "_declare", declaring)
        monkeypatch.setattr(Secured, "_allow", allowing)

    def behind(self, secured):
        """The names of the servers that have its group."""
        owners = (one for one in self.members if one is secured or secured._firewall in one._shared)
        return [name for owner in owners for name in self.members[owner]]

    def allows(self, source, target, protocol, port):
        return any(
            target.name in self.behind(to)
            and (
                source.name in self.behind(peer)
                if isinstance(peer, Secured)
                else ip_address(source.address) in ip_network(peer)
            )
            and traffic.protocol in (None, protocol)
            and (traffic.first_port is None or traffic.first_port <= port <= traffic.last_port)
            for peer, to, traffic in self.allowed
        )

    def probes(self):
        """Both ends of each range that it names, and some that it may not."""
        named = {
            (
                traffic.protocol or "tcp",
                port or (UNUSED_PORT if traffic.protocol in (None, "tcp", "udp") else 0),
            )
            for _, _, traffic in self.allowed
            for port in (traffic.first_port, traffic.last_port)
        }
        return sorted(named | {("tcp", 22), ("tcp", UNUSED_PORT), ("udp", UNUSED_PORT), ("icmp", 0)})


def strangers(program, stranger, hosts):
    """The stranger, under its own address and under one from each range that the program names."""
    ranges = {ip_network(peer) for peer, _, _ in program.allowed if isinstance(peer, str)}
    far = [one for one in ranges if one.version == 4 and ip_address(stranger.address) not in one]
    addresses = sorted({OUTSIDE, *(str(one[one.num_addresses // 2]) for one in far)})
    for address in addresses:
        stranger.wire.run("ip", "address", "add", address, "dev", "eth0")
        for host in hosts:
            host.wire.run("ip", "route", "add", address, "dev", "eth0")
    return [stranger, *(evolve(stranger, address=address) for address in addresses)]


@pytest.mark.parametrize("name", NAMES)
def test_what_is_allowed_gets_through_and_the_rest_is_stopped(
    name, project, switch, deploy_network, tmp_path, monkeypatch
):
    program = Program(monkeypatch)
    stack = bundled(tmp_path, name, ssh_from=CONTEXT["settings"].get("ssh_from") or ["192.0.2.0/24"])
    names = {name for members in program.members.values() for name in members}
    if not names:
        assert not stack.resources("openstack_compute_instance_v2")
        pytest.skip("it has no servers")
    deploy_network(stack)
    network = project.cloud.network
    ports = [port for port in network.ports() if port.name in names]
    assert len(ports) == len(names)
    (network_id,) = {port.network_id for port in ports}
    ports.append(network.create_port(name="stranger", network_id=network_id, port_security_enabled=False))

    with plugged(switch, project.cloud, ports) as hosts:
        stranger = hosts.pop("stranger")
        others = strangers(program, stranger, hosts.values())
        pairs = [
            *permutations(hosts.values(), 2),
            *((one, host) for one in others for host in hosts.values()),
        ]
        flows = [(*pair, *probe) for pair in pairs for probe in program.probes()]
        allowed = [flow for flow in flows if program.allows(*flow)]
        assert bool(allowed) == bool(program.allowed)
        assert [named(flow) for flow in allowed if not arrives(*flow, seconds=15)] == []

        # The sample: from the first member of each pool and from strangers, to the last of each.
        first = {"stranger", *(members[0] for members in program.members.values() if members)}
        last = {members[-1] for members in program.members.values() if members}
        sample = [one for one in flows if one[0].name in first and one[1].name in last and one not in allowed]
        assert sample
        assert [named(flow) for flow in arriving(sample)] == []
    print(f"{name}: {len(allowed)} flows got through, and {len(sample)} were stopped")


def arriving(flows):
    """Flows to one port of one target take turns, since each needs to listen there."""
    queues = {}
    for flow in flows:
        queues.setdefault(flow[1:], []).append(flow)
    with ThreadPoolExecutor(32) as threads:
        found = threads.map(
            lambda queue: [one for one in queue if arrives(*one, seconds=1.5)], queues.values()
        )
        return [flow for own in found for flow in own]


def named(flow):
    source, target, protocol, port = flow
    return f"{source.name} ({source.address}) to {target.name}, {protocol} {port}"
