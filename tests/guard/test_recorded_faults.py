"""Plans from the lab that lose something, and that `guard` once let through."""

import json

from hostspread import guard
from tests.support.planning import SERVER, change, plan, server, updated


def judged(folder, *changes):
    (folder / "plan.json").write_text(json.dumps(plan(*changes)))
    return {finding.rule: finding for finding in guard(folder / "plan.json", offline=True).findings}


def test_an_imported_data_volume_is_not_taken_for_the_boot_volume(tmp_path):
    guessed = {
        "boot_index": 0,
        "delete_on_termination": True,
        "source_type": "image",
        "destination_type": "volume",
    }
    before = server("db", image_name="linux", block_device=[guessed])
    found = judged(
        tmp_path, change(f"{SERVER}.db", "delete create", before, server("db"), importing={"id": "id-db"})
    )
    assert "data-volume-destroyed" in found and "boot volume" not in str(found["root-disk-wiped"])


def test_health_checks_that_move_to_another_port_may_cut_traffic(tmp_path):
    member = {"address": "10.0.0.5", "protocol_port": 5432, "monitor_port": 8008, "weight": 1}

    def edited(**edits):
        members = {"id": "pool", "pool_id": "pool", "member": [member]}
        return judged(tmp_path, updated("openstack_lb_members_v2.db", members, member=[member | edits]))

    assert "traffic-cut" in edited(monitor_port=8009) and not edited(weight=2)
