"""What Deckhouse demands of fields taken together, and which of them do nothing."""

from collections.abc import Iterator

from attrs import evolve

from hostspread.files import Node, Problems
from hostspread.findings import suggest
from hostspread.formats.inputs import limit_servers
from hostspread.formats.records import OpenRecord
from hostspread.model.key_pairs import public_key_refusal

from . import schema
from .schema import Configuration, Layout, NodeGroup

SMALLEST_MASTER_DISK_GB = 50

_REQUIRED_KEYS = ("authURL", "domainName", "username", "password", "region")
_PROJECT_KEYS = ("tenantName", "tenantID")
_PROVIDER_KEYS = (*_REQUIRED_KEYS, *_PROJECT_KEYS, "caCert")
_INSTEAD = "Terraform takes credentials from the OS_* variables, or from the clouds.yaml entry of --os-cloud"


def chosen_layout(config: Configuration, problems: Problems) -> Layout | None:
    sections: dict[str, Layout | None] = {
        "standard": config.standard,
        "standardWithNoRouter": config.standard_with_no_router,
        "simple": config.simple,
        "simpleWithInternalNetwork": config.simple_with_internal_network,
    }
    key = config.layout[0].lower() + config.layout[1:]
    chosen = sections.pop(key)
    if chosen is None:
        summary = f"the {config.layout} layout is missing its settings"
        problems.error(config.origin.at("layout"), summary, f"add a {key!r} section", rule="missing-key")
    for other in filter(None, sections.values()):
        summary = f"this section is not used, because the layout is {config.layout}"
        problems.warn(other.origin, summary, "remove it, or change the layout", rule="no-effect")
    return chosen


def is_secured(layout: Layout) -> bool:
    """Whether the cluster has a security group."""
    return isinstance(layout, schema.OwnNetwork) and layout.internal_network_security


def routes_pods(layout: Layout) -> bool:
    """Whether ports on the internal network may send from the pods' addresses."""
    if isinstance(layout, schema.SimpleWithInternalNetwork):
        return layout.pod_network_mode == "DirectRoutingWithPortSecurityEnabled"
    return is_secured(layout)


def networks_of(group: NodeGroup, layout: Layout, prefix: str) -> list[str]:
    own = [prefix] if isinstance(layout, schema.StandardWithNoRouter) else []
    return [group.instance_class.main_network or "", *own, *group.instance_class.additional_networks]


def check_provider(document: Node, problems: Problems) -> Node | None:
    """Return the region, which is all that is used. No message quotes the block: a key may be a secret."""
    block = document.at("provider")
    if block is document or not isinstance(block.value, dict):
        summary = "Deckhouse would refuse this file: the provider block is left out"
        problems.warn(block, summary, f"none is needed here: {_INSTEAD}", rule="breaks-schema")
        return None
    for key, item in block.value.items():
        if key not in _PROVIDER_KEYS:
            summary, place = "this line has an unknown key", evolve(block, line=item.line)
            problems.error(place, summary, suggest(key[:200], _PROVIDER_KEYS), rule="unknown-key")
    projects = [key for key in _PROJECT_KEYS if block.get(key)]
    if len(projects) > 1:
        problems.error(block.at("tenantID"), "tenantName and tenantID are both set", "keep one of the two")
    missing = [key for key in _REQUIRED_KEYS if not block.get(key)]
    if not projects:
        missing.append(" or ".join(_PROJECT_KEYS))
    if missing:
        summary = f"Deckhouse would refuse this file: the provider block lacks {', '.join(missing)}"
        problems.warn(block, summary, f"none is needed here: {_INSTEAD}", rule="breaks-schema")
    problems.add(block.finding("info", "the credentials are not converted", _INSTEAD, rule="not-converted"))
    region = block.text_at("region")
    return block.get("region") if region and not schema.PLACEHOLDER.fullmatch(region) else None


def check(config: Configuration, problems: Problems) -> None:
    if public_key_refusal(config.ssh_public_key.strip()):
        fix = "give the text of a .pub file: 'ssh-ed25519 AAAA…'"
        problems.error(config.origin.at("sshPublicKey"), "this is not an OpenSSH public key", fix)
    for index, entry in enumerate(config.ssh_allow_list or ()):
        if entry.ip != entry.network.network_address:
            summary = f"{entry} has bits set beyond its prefix, so it allows all of {entry.network}"
            fix = f"write {entry.network}, or {entry.ip}/32 for one host"
            problems.warn(config.origin.at("sshAllowList", index), summary, fix, rule="approximated")
    _check_masters(config.master_node_group, problems)
    _check_groups(config, problems)
    for block in filter(None, _open_blocks(config)):
        for key, node in block.others.items():
            summary = f"unknown key {key!r}, which Deckhouse ignores here too"
            problems.warn(node, summary, "check its spelling and indentation, or remove it", rule="no-effect")


def check_against(layout: Layout, config: Configuration, prefix: str, problems: Problems) -> None:
    def warn_if_set(node: Node | None, summary: str, fix: str) -> None:
        if node and node.value:
            problems.warn(node, summary, fix, rule="no-effect")

    if is_secured(layout):
        _say_what_is_open(config, problems)
    else:
        summary = "this cluster has no security group, so the list restricts nothing"
        warn_if_set(
            config.origin.get("sshAllowList"), summary, "put the rules in an additional security group"
        )
        if isinstance(layout, schema.OwnNetwork):
            groups = config.master_node_group.instance_class.origin.get("additionalSecurityGroups")
            summary = "the masters get no security groups, because internalNetworkSecurity is false"
            warn_if_set(groups, summary, "turn it on, or remove these")
    for group in config.node_groups:
        machine, networks = group.instance_class, networks_of(group, layout, prefix)
        routerless = isinstance(layout, schema.StandardWithNoRouter) and machine.main_network == prefix
        if routerless and machine.floating_ip_pools:
            summary = f"a floating IP needs a router, and this layout makes mainNetwork {prefix!r} with none"
            fix = "remove floatingIPPools, or give a mainNetwork that has a router"
            problems.error(machine.origin.at("floatingIPPools"), summary, fix)
        for index, name in enumerate(machine.networks_with_security_disabled):
            if name not in networks:
                node = machine.origin.get("networksWithSecurityDisabled", index)
                fix = "remove it, or add it to additionalNetworks"
                warn_if_set(node, f"this group has no port on {name!r}", fix)
    if isinstance(layout, schema.Simple) and "Security" in layout.pod_network_mode:
        summary = "Deckhouse would refuse this mode in the Simple layout; here it adds no address pairs"
        fix = "use VXLAN or DirectRouting"
        problems.warn(layout.origin.at("podNetworkMode"), summary, fix, rule="breaks-schema")
    if isinstance(layout, schema.OwnNetwork):
        _check_range(layout, problems)


def _say_what_is_open(config: Configuration, problems: Problems) -> None:
    if config.ssh_allow_list is None:
        empty = config.origin.as_mapping().get("sshAllowList")
        cause = "sshAllowList has no entry" if empty else "there is no sshAllowList"
        summary = f"{cause}, so SSH to every server is open to 0.0.0.0/0, as in Deckhouse"
        fix = "list the ranges that may connect in sshAllowList; [] admits nobody, and [0.0.0.0/0] anyone"
        problems.warn(empty or config.origin, summary, fix, rule="open-to-anyone")
    summary = "ICMP and TCP 30000-32767, for NodePort services, are open to 0.0.0.0/0, as in Deckhouse"
    fix = "offer no private service as a NodePort on a node that has a public address"
    problems.add(config.origin.at("layout").finding("info", summary, fix, rule="open-to-anyone"))


def _check_range(layout: schema.OwnNetwork, problems: Problems) -> None:
    cidr, at = layout.internal_network_cidr, layout.origin.at("internalNetworkCIDR")
    if not 0 < cidr.prefixlen <= 30:
        problems.error(at, f"Neutron cannot serve DHCP on {cidr}", "use a range such as a /24")
    elif cidr.prefixlen > 24 and isinstance(layout, schema.Standard):
        summary = "Deckhouse would fail on a range smaller than a /24; here all of it is handed out"
        problems.warn(at, summary, "use a /24, if Deckhouse is to read this file too", rule="breaks-schema")


def _check_masters(masters: schema.Masters, problems: Problems) -> None:
    machine, group = masters.instance_class, masters.server_group
    if (size := machine.root_disk_size) and size < SMALLEST_MASTER_DISK_GB:
        summary = f"Deckhouse's installer wants {SMALLEST_MASTER_DISK_GB} GB or more; the volume gets {size}"
        problems.warn(machine.origin.at("rootDiskSize"), summary, "raise it", rule="breaks-schema")
    if group and group.policy == "ManuallyManaged" and not group.manually_managed:
        fix = "add manuallyManaged: {id: …}, or use the policy AntiAffinity"
        problems.error(group.origin, "ManuallyManaged needs the id of a group", fix, rule="missing-key")
    if group and group.policy == "AntiAffinity" and group.manually_managed:
        fix = "remove it, or use the policy ManuallyManaged"
        problems.error(group.origin.at("manuallyManaged"), "AntiAffinity creates a group of its own", fix)


def _check_groups(config: Configuration, problems: Problems) -> None:
    total, taken = config.master_node_group.replicas, {"master"}
    limit_servers(total, config.master_node_group.origin.at("replicas"))
    for group in config.node_groups:
        total += group.replicas
        limit_servers(total, group.origin.at("replicas"))
        if group.name in taken or "/" in group.name:
            fault = "is taken" if group.name in taken else "holds a '/'"
            problems.error(group.origin.at("name"), f"the name {group.name!r} {fault}", "choose another")
        taken.add(group.name)
        if group.instance_class.main_network is None:
            fix = "add it; the cluster's prefix names the network that a Standard layout creates"
            problems.error(group.instance_class.origin, "'mainNetwork' is missing", fix, rule="missing-key")
        if group.node_template:
            summary, fix = "labels, annotations and taints are not converted", "set them once the node joins"
            problems.add(group.origin.at("nodeTemplate").finding("info", summary, fix, rule="not-converted"))


def _open_blocks(config: Configuration) -> Iterator[OpenRecord | None]:
    """The few blocks in which Deckhouse allows unknown keys."""
    if group := config.master_node_group.server_group:
        yield from (group, group.manually_managed)
    if config.standard and (bastion := config.standard.bastion):
        yield from (bastion, bastion.instance_class)
    for nodes in config.node_groups:
        if nodes.node_template:
            yield from nodes.node_template.taints
