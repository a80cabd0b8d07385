import base64
import json

from tests.formats.openmcf.writing import SAMPLES
from tests.support.commands import cdktf


def test_the_shop_deploys_through_cdktf_lands_by_policy_and_plans_empty(project, tmp_path):
    (tmp_path / "cdktf.json").write_text(
        json.dumps({"language": "python", "app": "false", "sendCrashReports": "false"})
    )
    app = f"hostspread synth '{SAMPLES / 'shop'}'"
    deployed = cdktf("deploy", "--auto-approve", "--app", app, cwd=tmp_path, env=project.env)

    servers = project.servers()
    assert {server.status for server in servers.values()} == {"ACTIVE"}
    assert len({servers[name].host_id for name in ("db-1", "db-2", "db-3")}) == 3
    assert servers["app"].host_id == servers["cache"].host_id

    first = project.admin.compute.get_server(servers["db-1"].id)
    assert base64.b64decode(first.user_data) == b'#!/bin/sh\necho "${HOME} %{x}"\n'
    own = {key: value for key, value in first.metadata.items() if not key.startswith("hostspread:")}
    assert own == {"pg_version": "16.10", "standBy": "no"}
    # An image beside a data disk: the provider would have left the image out.
    assert servers["db-3"].image.id == first.image.id
    assert [len(servers[name].attached_volumes) for name in ("db-1", "db-2", "db-3")] == [1, 0, 1]

    terraform = project.terraform(tmp_path / "cdktf.out/stacks/shop")
    terraform.assert_plans_empty()
    outputs = terraform.outputs()
    group = project.cloud.compute.get_server_group(outputs["server_group_apart_server_group_id"])
    assert sorted(outputs["server_group_apart_members"]) == sorted(group.member_ids)
    (floating_ip,) = project.cloud.network.ips()
    assert (floating_ip.fixed_ip_address, outputs["floating_ip_db-1_fixed_ip"]) == (
        "10.20.0.11",
        "10.20.0.11",
    )
    assert outputs["router_edge_external_gateway_ip"].startswith("203.0.113.")
    assert f"floating_ip_db-1_address = {floating_ip.floating_ip_address}" in deployed.stdout
