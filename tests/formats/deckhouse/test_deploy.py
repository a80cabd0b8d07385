import pytest

from tests.formats.deckhouse.writing import SAMPLE


@pytest.mark.long
def test_the_sample_deploys_lands_apart_and_plans_empty(project, run_synth):
    terraform = project.terraform(run_synth(SAMPLE).stack.folder)
    terraform.apply()
    terraform.assert_plans_empty()

    servers = project.servers()
    masters = [servers[f"shop-master-{number}"] for number in range(3)]
    assert [server.status for server in servers.values()] == ["ACTIVE"] * 5
    assert [master.availability_zone for master in masters] == ["az1", "az2", "az1"]
    assert len({master.host_id for master in masters}) == 3
    volumes = {volume.name: volume for volume in project.cloud.block_storage.volumes()}
    for number, master in enumerate(masters):
        etcd = volumes[f"shop-kubernetes-data-{number}"]
        assert (etcd.availability_zone, etcd.attachments[0]["server_id"]) == (
            master.availability_zone,
            master.id,
        )
    floating = {ip.floating_ip_address for ip in project.cloud.network.ips()}
    assert len(floating) == 2
    assert terraform.outputs()["bastion_floating_ip"] in floating
