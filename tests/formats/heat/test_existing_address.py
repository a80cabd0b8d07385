import json

from tests.support.commands import hostspread


def test_an_existing_floating_ip_given_by_id_is_bound_to_a_new_port(project, tmp_path):
    neutron = project.cloud.network
    public = neutron.find_network("public")
    network = neutron.create_network(name="old")
    subnet = neutron.create_subnet(network_id=network.id, cidr="10.1.0.0/24", ip_version=4)
    router = neutron.create_router(external_gateway_info={"network_id": public.id})
    neutron.add_interface_to_router(router, subnet=subnet.id)
    floating = neutron.create_ip(floating_network_id=public.id)
    binding = {"floatingip_id": floating.id, "port_id": {"get_resource": "port"}}
    resources = {
        "port": {"type": "OS::Neutron::Port", "properties": {"name": "vip", "network": "old"}},
        "binding": {"type": "OS::Neutron::FloatingIPAssociation", "properties": binding},
    }
    template = tmp_path / "vip.json"
    template.write_text(json.dumps({"heat_template_version": "rocky", "resources": resources}))

    hostspread("synth", template, "-o", tmp_path / "out", cwd=tmp_path)
    terraform = project.terraform(tmp_path / "out/stacks/vip")
    terraform.apply()

    assert neutron.get_ip(floating).port_id == neutron.find_port("vip").id
    terraform.assert_plans_empty()
