"""What "up" means, from records in the form that Nova gives them."""

import pytest

from hostspread.cloud.nova import parse_server
from hostspread.model.status_advice import explain
from tests.support.servers import a_server

POWER, TASK = "OS-EXT-STS:power_state", "OS-EXT-STS:task_state"
RUNNING = {"id": "x", "status": "ACTIVE", "hostId": "1f", "OS-EXT-SRV-ATTR:host": "a", POWER: 1}


def read(changes, live_hosts=()):
    return parse_server(RUNNING | changes, lambda: set(live_hosts)).live


@pytest.mark.parametrize(
    ("changes", "up", "condition"),
    [
        ({}, True, "ACTIVE"),
        ({POWER: None}, True, "ACTIVE"),
        ({POWER: 3}, False, "ACTIVE, guest paused"),
        ({POWER: 4}, False, "ACTIVE, guest stopped"),
        ({POWER: 6}, False, "ACTIVE, guest crashed"),
        ({POWER: 0}, False, "ACTIVE, guest gone"),
        ({"status": "MIGRATING", POWER: 3}, False, "MIGRATING, guest paused"),
        ({"status": "VERIFY_RESIZE", POWER: 4}, False, "VERIFY_RESIZE, guest stopped"),
        ({"status": "RESCUE"}, False, "RESCUE"),
        ({"status": "ERROR"}, True, "ERROR, guest running"),
        ({"status": "ERROR", POWER: 0}, False, "ERROR"),
        ({"status": "ERROR", TASK: "deleting"}, False, "DELETING"),
        ({"status": "ERROR", "host_status": "UNKNOWN"}, False, "ERROR, host down"),
        ({TASK: "shelving_image_uploading"}, False, "SHELVING"),
        ({TASK: "image_uploading"}, True, "ACTIVE"),
        ({"host_status": "UP"}, True, "ACTIVE"),
        ({"host_status": "DOWN"}, False, "HOST_DOWN"),
        ({"host_status": "UNKNOWN"}, False, "UNKNOWN, host down"),
        ({"host_status": "MAINTENANCE"}, False, "UNKNOWN, host down"),
    ],
)
def test_up_means_that_the_guest_runs_on_a_live_host(changes, up, condition):
    server = read(changes)
    assert (server.up, server.condition) == (up, condition)
    assert server.reliable == (up and server.status != "ERROR")


def test_a_disabled_host_that_still_reports_is_alive():
    server = read({"host_status": "MAINTENANCE"}, live_hosts=["a"])
    assert server.up and server.host_state == "disabled"


def test_a_server_that_lacks_a_data_volume_is_not_up():
    volumes = [{"id": "root", "delete_on_termination": True}, {"id": "logs"}]
    live = read({"os-extended-volumes:volumes_attached": volumes})
    planned = a_server(address="a.b", id="x")
    assert planned.expecting(["data"]).live.up  # nobody has asked Nova

    server = planned.seen_as(live).expecting(["logs", "data"])
    assert server.live.attached == {"root": True, "logs": False} and server.address == "a.b"
    assert not server.live.up and explain(server)[1] == "openstack server add volume x data"
    assert server.applied().live.up
