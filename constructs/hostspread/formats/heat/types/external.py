"""Resources with an `external_id`, which exist already: they are read, and never made or changed."""

from functools import cache

from attrs import evolve

from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.plan import KINDS, Kind
from hostspread.formats.heat.properties import text
from hostspread.formats.heat.resource import HeatResource, Outcome, unreadable
from hostspread.formats.heat.types import attributes, floating, server_networks

_KINDS: dict[str, Kind] = {
    "OS::Neutron::Net": "network",
    "OS::Neutron::ProviderNet": "network",
    "OS::Neutron::Subnet": "subnet",
    "OS::Neutron::Router": "router",
    "OS::Neutron::Port": "port",
    "OS::Neutron::SecurityGroup": "security group",
    "OS::Nova::Flavor": "flavor",
}


def existing(name: str, heat: HeatResource, external_id: Value) -> Outcome:
    id = text(external_id)
    if heat.values:
        summary = "the properties of an external resource have no effect, as in Heat"
        heat.problems.warn(heat.origin, summary, "remove them", rule="not-converted")
    if kind := _KINDS.get(name):
        argument = "secgroup_id" if kind == "security group" else f"{kind}_id"
        source = heat.data_source(KINDS[kind], **{argument: id})
        fields = attributes.of(kind, heat, source)
    elif name == "OS::Nova::Server":
        source = heat.data_source("compute_instance_v2", id=id)
        fields = {"name": source.text("name"), **server_networks.addresses(heat, source, [])}
    elif name == "OS::Nova::KeyPair":
        source = heat.data_source("compute_keypair_v2", name=id)
        fields = {"public_key": source.text("public_key")}
    elif name == "OS::Neutron::FloatingIP":
        address = cache(lambda: floating.existing_address(heat, "", id))
        return Outcome(id, {"floating_ip_address": address}, other=unreadable)
    else:  # the provider cannot find the others by id
        return evolve(heat.outcome(id, {}), other=unreadable)
    heat.plan.resources[heat.path] = source
    return heat.outcome(id if name in ("OS::Nova::Server", "OS::Nova::KeyPair") else source.id, fields)
