"""The records and verbs of each service, against the real APIs."""

import pytest

from hostspread.cloud.cinder import Cinder
from hostspread.cloud.errors import Conflict, Forbidden, NotFound, Refused
from hostspread.cloud.neutron import Neutron
from hostspread.cloud.nova import Nova
from hostspread.cloud.octavia import Octavia
from hostspread.health.reading import read_projects
from hostspread.model.pool import find_pools
from tests.support.waiting import wait_for


def boot(project, *names):
    cloud = project.cloud
    network = cloud.network.create_network(name="net")
    subnet = cloud.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)
    image, flavor = cloud.image.find_image("linux"), cloud.compute.find_flavor("m1.small")
    for name in names:
        cloud.compute.create_server(
            name=name, image_id=image.id, flavor_id=flavor.id, networks=[{"uuid": network.id}]
        )
    nova = Nova(cloud)
    wait_for(lambda: all(each.live.up for each in nova.servers().values()), "the servers")
    return subnet, list(nova.servers().values())


@pytest.mark.long
def test_each_verb_has_its_effect(project):
    _, [server] = boot(project, "one")
    nova, cinder, neutron = Nova(project.cloud), Cinder(project.cloud), Neutron(project.cloud)

    def after(verb, status, by=nova):
        by.act(server.id, verb)
        wait_for(lambda: (live := nova.find(server.id).live).status == status and not live.task, status)
        return nova.find(server.id).live

    assert (
        not after("stop", "SHUTOFF").may_run and after("start", "ACTIVE").up and after("reboot", "ACTIVE").up
    )
    assert not after("shelve", "SHELVED_OFFLOADED").host
    host = after("unshelve", "ACTIVE").host
    with pytest.raises(Forbidden):
        nova.act(server.id, "migrate")
    assert after("migrate", "VERIFY_RESIZE", Nova(project.admin)).host != host
    host = after("confirm resize", "ACTIVE").host
    assert after("migrate live", "ACTIVE", Nova(project.admin)).host != host
    project.cloud.compute.lock_server(server.id)
    assert nova.find(server.id).live.locked and not server.live.locked
    with pytest.raises(Conflict):
        nova.act(server.id, "stop")
    project.cloud.compute.unlock_server(server.id)

    [port] = neutron.ports(project.id)
    neutron.tag(port.id, "hostspread:a=1 b")
    assert neutron.ports(project.id)[0].tags == {"hostspread:a=1 b"}
    for _ in range(2):
        neutron.untag(port.id, "hostspread:a=1 b")
    assert neutron.ports(project.id) == [port]

    storage = project.cloud.block_storage
    data, spare = (storage.create_volume(name=name, size=1).id for name in ("data", "spare"))
    wait_for(lambda: all(each.status == "available" for each in cinder.volumes()), "the volumes")
    nova.attach_volume(server.id, data)
    wait_for(lambda: cinder.volume(data).server_ids == (server.id,), "the attachment")
    assert [(each.server_id, each.status) for each in cinder.attachments()] == [(server.id, "attached")]
    with pytest.raises(Refused):
        nova.attach_volume(server.id, data)
    record = {"attachment": {"volume_uuid": spare, "instance_uuid": "0" * 32}}
    storage.post("/attachments", json=record, microversion="3.44", raise_exc=True)
    [stale] = [each for each in cinder.attachments() if each.volume_id == spare]
    assert stale.status == "reserved" and len(cinder.attachments()) == 2
    storage.delete(f"/attachments/{stale.id}", microversion="3.44", raise_exc=True)
    assert [each.volume_id for each in cinder.attachments()] == [data]
    snapshot = storage.create_snapshot(volume_id=spare, name="kept")
    assert [(each.name, each.volume_id) for each in cinder.snapshots()] == [("kept", spare)]
    storage.wait_for_status(snapshot, "available", interval=0.2)
    storage.delete_snapshot(snapshot)

    nova.act(server.id, "force delete")
    wait_for(lambda: not nova.find(server.id), "the deletion")
    nova.delete(server.id)
    with pytest.raises(NotFound):
        nova.act(server.id, "start")


def test_servers_that_share_only_a_load_balancer_are_a_pool(project):
    subnet, servers = boot(project, "left", "right", "other")
    behind = [each for each in servers if each.name != "other"]
    members = [{"address": each.live.fixed_ips[0], "protocol_port": 80} for each in behind]
    monitor = {"type": "TCP", "delay": 2, "timeout": 1, "max_retries": 1, "max_retries_down": 3}
    web = {
        "name": "web",
        "protocol": "TCP",
        "lb_algorithm": "ROUND_ROBIN",
        "members": members,
        "healthmonitor": monitor,
    }
    listener = {"protocol": "TCP", "protocol_port": 80, "default_pool": web}
    project.cloud.load_balancer.create_load_balancer(
        name="front", vip_subnet_id=subnet.id, listeners=[listener]
    )
    octavia, ports = Octavia(project.cloud), Neutron(project.cloud).ports(project.id)

    def backends():
        return list(octavia.backends(octavia.pools(project.id), ports))

    wait_for(lambda: [each.settled for each in backends()] == [True, True], "the load balancer")
    [seen] = read_projects(project.cloud)
    [pool] = find_pools(list(seen.servers.values()))
    assert (str(pool), pool.declared) == ("balancer front/web", True)
    assert {member.name for member in pool.members} == {"left", "right"}
    assert backends()[0].pool.monitor_seconds == 9
    octavia.set_enabled(backends()[0], enabled=False)
    wait_for(lambda: all(each.settled for each in backends()), "the change")
    assert sorted(each.enabled for each in backends()) == [False, True]
