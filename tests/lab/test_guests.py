"""The lab's guests, shown on a real etcd cluster."""

import psutil
import pytest

from tests.lab import processes
from tests.lab.etcd_request import EtcdRequest
from tests.lab.journal import Cause, Kind
from tests.lab.layout import OPTIONAL, SICK_USER_DATA, default_topology
from tests.support import etcd_client
from tests.support.commands import run
from tests.support.etcd import etcd_cluster, reserved_port
from tests.support.project import new_project
from tests.support.waiting import wait_for


def act(project, server_id, action, status="ACTIVE"):
    """Ask as an administrator, and wait until the server has settled in `status`."""
    compute = project.admin.compute
    compute.post(f"/servers/{server_id}/action", json=action, microversion="2.94", raise_exc=True)
    wait_for(lambda: (one := compute.get_server(server_id)).status == status and not one.task_state, status)


def causes(events):
    return [event.cause for event in events if event.kind != Kind.ETCD_UP]


def wait_for_members(project, *statuses):
    balancers = project.cloud.load_balancer
    (pool,) = balancers.pools()

    def members():
        return sorted(balancers.members(pool), key=lambda member: member.name)

    wait_for(lambda: tuple(member.operating_status for member in members()) == statuses, f"{statuses}")
    return members()


def host_status(project, server_id):
    return project.admin.compute.get_server(server_id).host_status


@pytest.mark.long
def test_a_cluster_rides_out_a_sick_member_and_a_dead_host_but_not_both(project, tmp_path):
    with etcd_cluster(project, tmp_path, balancer=True) as cluster:
        guests, first, last, host = (
            project.guests,
            cluster.server_id(0),
            cluster.server_id(2),
            cluster.host(2),
        )

        def ready(name):
            return run("sh", "-c", cluster.ready_command, env={"HOSTSPREAD_NAME": name}, status=None).status

        with cluster.writing() as record:
            guests.make_sick(first)
            assert ready("test-db-0") == 1
            wait_for(lambda: ready("test-db-1") == 0, "the others to have a leader")
            wait_for_members(project, "ERROR", "ONLINE", "ONLINE")
            guests.heal(first)
            cluster.wait_until_whole()

            guests.kill_host(host)
            wait_for_members(project, "ONLINE", "ONLINE", "ERROR")
            assert {(one.status, one.power_state) for one in project.servers().values()} == {("ACTIVE", 1)}
            assert host_status(project, last) == "UNKNOWN"
            guests.kill_host(host, forced_down=True)
            assert host_status(project, last) == "DOWN"
            with new_project(project.lab) as other:
                assert host_status(other, last) == "UP"
        record.assert_unharmed()
        assert record.fewest_up() == 2

        with cluster.writing() as record:
            project.cloud.compute.delete_volume_attachment(
                first, project.servers()["test-db-0"].attached_volumes[0].id
            )
            wait_for(record.quorum_losses, "the quorum to go")
        assert causes(record.damage()) == causes(record.quorum_losses()) == [Cause.DETACHED]

        guests.revive_hosts()
        wait_for(lambda: project.servers()["test-db-2"].status == "SHUTOFF", "Nova to see the dead guest")
        project.cloud.compute.start_server(last)
        assert record.lost_writes() == []


@pytest.mark.long
@pytest.mark.parametrize("on_volume", [True, False], ids=["data volume", "root disk"])
def test_a_member_keeps_its_data_through_each_of_novas_actions(project, tmp_path, on_volume):
    with etcd_cluster(project, tmp_path, on_volume=on_volume) as cluster:
        server, flavor = cluster.server_id(0), project.cloud.compute.find_flavor("m1.medium").id
        confirm = ({"confirmResize": None}, "ACTIVE")
        cases = [
            ([Cause.SHUT_DOWN], ({"os-stop": None}, "SHUTOFF"), ({"os-start": None}, "ACTIVE")),
            ([Cause.SHUT_DOWN], ({"reboot": {"type": "SOFT"}}, "ACTIVE")),
            ([Cause.RESET], ({"reboot": {"type": "HARD"}}, "ACTIVE")),
            ([Cause.PAUSED], ({"pause": None}, "PAUSED"), ({"unpause": None}, "ACTIVE")),
            ([Cause.PAUSED], ({"suspend": None}, "SUSPENDED"), ({"resume": None}, "ACTIVE")),
            ([Cause.SHUT_DOWN], ({"rescue": None}, "RESCUE"), ({"unrescue": None}, "ACTIVE")),
            ([Cause.SHUT_DOWN], ({"shelve": None}, "SHELVED_OFFLOADED"), ({"unshelve": None}, "ACTIVE")),
            ([Cause.SHUT_DOWN], ({"resize": {"flavorRef": flavor}}, "VERIFY_RESIZE"), confirm),
            ([Cause.SHUT_DOWN], ({"migrate": None}, "VERIFY_RESIZE"), confirm),
            ([], ({"os-migrateLive": {"host": None, "block_migration": "auto"}}, "ACTIVE")),
        ]
        with cluster.writing() as record:
            for expected, *steps in cases:
                earlier, host = len(record.events()), cluster.host(0)
                for action, status in steps:
                    act(project, server, action, status)
                cluster.wait_until_whole()
                assert causes(record.events()[earlier:]) == expected, steps
            assert cluster.host(0) != host

            act(project, server, {"rebuild": {"imageRef": project.cloud.image.find_image("untyped").id}})
            if on_volume:
                cluster.wait_until_whole()
            else:
                wait_for(
                    lambda: Cause.EXITED in causes(record.events()), "the wiped member to be turned away"
                )
        record.assert_unharmed()


@pytest.mark.long
def test_evacuation_is_safe_only_from_a_host_that_is_really_dead(project, tmp_path):
    with etcd_cluster(project, tmp_path) as cluster:
        with cluster.writing() as record:
            project.guests.kill_host(cluster.host(0), forced_down=True)
            act(project, cluster.server_id(0), {"evacuate": {}})
            cluster.wait_until_whole()

            # A request to a dead host waits for it.
            project.guests.kill_host(cluster.host(1))
            project.cloud.compute.stop_server(cluster.server_id(1))
            assert project.servers()["test-db-1"].task_state == "powering-off"
            cluster.recover()
        record.assert_unharmed()

        project.guests.cut_off_host(cluster.host(2))
        act(project, cluster.server_id(2), {"evacuate": {}})
        assert causes(project.guests.damage()) == [Cause.SHARED_DISK]


@pytest.mark.long
@pytest.mark.parametrize("on_volume", [True, False], ids=["data volume", "root disk"])
def test_a_plain_apply_is_seen_to_do_harm(project, tmp_path, on_volume):
    with etcd_cluster(project, tmp_path, on_volume=on_volume) as cluster:
        cluster.declare(user_data="two")
        with cluster.writing() as record:
            cluster.terraform.apply_with_consent()
            cluster.wait_until_whole()
        assert record.quorum_losses()
        assert record.fewest_up() == 0
        assert set(causes(record.damage())) == {Cause.DESTROYED} | ({Cause.DETACHED} if on_volume else set())
        assert bool(record.lost_writes()) != on_volume


@pytest.mark.long
def test_a_balancer_reports_its_members_as_octavia_does(project, tmp_path):
    def user_data(member):
        return SICK_USER_DATA if member.number == 2 else "well"

    with etcd_cluster(project, tmp_path, on_volume=False, balancer=True) as cluster:
        cluster.declare(user_data=user_data)
        cluster.terraform.apply_with_consent()
        wait_for(lambda: len(project.guests.healthy()) == 2, "two guests to run")
        balancers = project.cloud.load_balancer
        (pool,), (balancer,) = balancers.pools(), balancers.load_balancers()
        first, second, _ = wait_for_members(project, "ONLINE", "ONLINE", "ERROR")
        wait_for(lambda: balancers.get_pool(pool).operating_status == "DEGRADED", "a degraded pool")
        for member, change in (first, {"weight": 0}), (second, {"is_admin_state_up": False}):
            balancers.update_member(member, pool, **change)
            balancers.wait_for_load_balancer(balancer.id, interval=0.5)
        wait_for_members(project, "DRAINING", "OFFLINE", "ERROR")
        balancers.delete_health_monitor(pool.health_monitor_id)
        wait_for_members(project, "NO_MONITOR", "OFFLINE", "NO_MONITOR")


@pytest.mark.long
def test_a_host_can_die_for_everyone_and_no_etcd_outlives_its_lab(own_lab):
    topology = default_topology() | {"hosts": {"only": {"zone": "az1"}}}
    with own_lab(topology, without=OPTIONAL) as lab, reserved_port() as client, reserved_port() as peer:
        with new_project(lab) as operator:
            operator.guests.kill_host("only", everyone=True)
            with new_project(lab) as other:
                assert [one.state for one in other.admin.compute.services(host="only")] == ["down"]
            operator.guests.revive_hosts()
        request = EtcdRequest(client_port=client, peer_port=peer, cluster=[peer], on_volume=False)
        operator.cloud.compute.create_server(
            name="server",
            image_id=operator.cloud.image.find_image("linux").id,
            flavor_id=operator.cloud.compute.find_flavor("m1.small").id,
            networks="none",
            metadata=request.to_metadata(),
        )
        wait_for(lambda: etcd_client.serves(client), "etcd to serve")
        nova = processes.running(lab.state)["nova"]
        (etcd,) = nova.children()
        nova.kill()
        wait_for(lambda: has_ended(etcd), "etcd to end", 60)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
