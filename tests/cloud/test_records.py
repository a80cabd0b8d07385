"""The APIs' JSON as typed records."""

import pytest

from hostspread.cloud.cinder import LiveVolume
from hostspread.cloud.errors import Unavailable
from hostspread.cloud.neutron import LiveNetwork, Port
from hostspread.cloud.records import read_record


def test_null_and_missing_keys_give_the_default_and_other_keys_are_passed_over():
    sent = {"id": "v", "name": None, "later": 1, "attachments": [{"server_id": "s", "device": None}]}
    volume = read_record(LiveVolume, sent | {"volume_image_metadata": {"image_id": "i"}})
    assert (volume.name, volume.size, volume.server_ids, volume.image_id) == ("", 0, ("s",), "i")


def test_unusual_values_go_by_the_key_of_the_api():
    network = read_record(LiveNetwork, {"id": "n", "port_security_enabled": False, "admin_state_up": True})
    assert network.unusual("secured", "admin_state_up", "dns_domain") == {"port_security_enabled": False}


@pytest.mark.parametrize("sent", [{"name": "s3cret"}, {"id": "p", "fixed_ips": ["s3cret"]}, "s3cret"])
def test_a_record_of_another_form_is_the_fault_of_the_cloud_and_is_not_quoted(sent):
    with pytest.raises(Unavailable, match="not in the form of its API") as raised:
        read_record(Port, sent)
    assert "s3cret" not in str(raised.value)
