"""Makes the resources of manifests. Most are their spec as it stands; the rest have a method here."""

import re
from functools import partial, singledispatchmethod
from typing import Any

from constructs import Construct

from hostspread import provider
from hostspread.compute import limits
from hostspread.compute.server_group import Membership
from hostspread.files import Problems
from hostspread.formats.openmcf.fields import Link, Spec
from hostspread.formats.openmcf.kinds import compute, dns, identity, network, security, storage
from hostspread.formats.openmcf.kinds.security import RuleFields
from hostspread.formats.openmcf.manifests import Manifest
from hostspread.formats.openmcf.reading import Graph
from hostspread.formats.openmcf.references import Made
from hostspread.formats.openmcf.resolving import Attribute, Links
from hostspread.formats.servers import cloud_config_faults, with_pool
from hostspread.model import intent
from hostspread.model.group import Policy
from hostspread.model.limits import PROTOCOLS
from hostspread.model.security_rule import Rule
from hostspread.network import wiring
from hostspread.network.rules import RuleSet
from hostspread.provider import Resource, find_id, site_of

Output = Attribute | list[Attribute]

_KNOWN_PROTOCOLS = {None, *PROTOCOLS, *map(str, range(256))}


class Builder:
    """Call `add` for each manifest, in the graph's order."""

    def __init__(self, scope: Construct, graph: Graph, problems: Problems) -> None:
        self.resources: dict[Manifest, Resource] = {}
        self.outputs: dict[Manifest, dict[str, Output]] = {}
        self._scope, self._graph, self._problems = scope, graph, problems
        self._links = Links(scope, graph.sources, self.resources)
        self._rules: dict[str, RuleSet] = {}
        """By the id of their group."""

    def add(self, manifest: Manifest) -> None:
        chosen = self.outputs.setdefault(manifest, {})
        if resource := self._make(manifest.spec, manifest):
            self.resources[manifest] = resource
            related = self._graph.related[manifest]
            resource.depend_on(*(self.resources[other] for other in related if other in self.resources))
            for output, path in manifest.spec.outputs().items():
                chosen.setdefault(output, Attribute(resource, path))

    @singledispatchmethod
    def _make(self, spec: Spec, manifest: Manifest) -> Resource | None:
        return self._resource(manifest)

    @_make.register
    def _server_group(self, spec: compute.ServerGroup, manifest: Manifest) -> Resource:
        group = self._resource(manifest, policies=[spec.policy])
        self._membership(group.id, spec.policy)
        # The group's own attribute is read before its members exist, and would change the next plan.
        self.outputs[manifest]["members"] = []
        return group

    @_make.register
    def _instance(self, spec: compute.Instance, manifest: Manifest) -> Resource:
        group_id = self._links.text(spec.server_group_id, manifest) if spec.server_group_id else None
        self._hold_novas_limits(spec)
        self._problems.add(*cloud_config_faults(spec.user_data, spec.at("user_data").place))
        metadata = dict(spec.metadata)
        if pool := self._graph.pools.get(manifest):
            metadata = with_pool(self._scope, metadata, pool, grouped=bool(group_id))
        server = self._resource(
            manifest,
            metadata=metadata or None,
            scheduler_hints=[{"group": group_id}] if group_id else None,
            user_data=provider.verbatim_user_data(spec.user_data) if spec.user_data else None,
            # Groups given by id are read back by name, and would be swapped at every apply.
            security_groups=[self._links.name(link, manifest) for link in spec.security_groups] or None,
            **self._boot_arguments(spec, manifest),
        )
        for link in filter(None, (entry.uuid for entry in spec.networks)):
            wiring.needs_subnets(server, network_id=self._links.token(link, manifest))
        if group_id:
            self._membership(group_id).join(server, spec.availability_zone)
        if isinstance(members := self._outputs_behind(spec.server_group_id).get("members"), list):
            members.append(Attribute(server, "id"))
        return server

    def _membership(self, group_id: str, policy: Policy | None = None) -> Membership:
        """One for the whole stack, so that servers from other files and from Python join the same chains."""
        site = site_of(self._scope)
        key = provider.resolved(self._scope, group_id) if provider.is_token(group_id) else group_id
        return site.ledger.shared(
            (Membership, key), lambda: Membership(site, group_id, policy=policy, at_once=1, region=None)
        )

    def _hold_novas_limits(self, spec: compute.Instance) -> None:
        site = site_of(self._scope)
        # A manifest may name its own pool and quorum, so those keys pass.
        metadata = {key: value for key, value in spec.metadata.items() if not key.startswith(intent.PREFIX)}
        with self._problems.gathered(at=spec.at("metadata")):
            limits.metadata(site, metadata)
        with self._problems.gathered(at=spec.at("tags")):
            limits.tags(site, spec.tags)
        with self._problems.gathered(at=spec.at("user_data")):
            limits.user_data(site, spec.user_data)

    def _boot_arguments(self, spec: compute.Instance, manifest: Manifest) -> dict[str, Any]:
        if spec.boots_from_volume:  # the provider would ignore the image, and then plan to rebuild with it
            return {"image_id": None, "image_name": None}
        arguments: dict[str, Any] = {"image_name": None} if spec.image_id else {}
        if spec.block_device and not spec.boot_devices and (spec.image_id or spec.image_name):
            # Given any block device, the provider sends the image only if it is listed as one of them.
            region = spec.region or None
            image = spec.image_id or find_id(self._scope, "image", spec.image_name, region=region)
            root = {"source_type": "image", "destination_type": "local", "uuid": image, "boot_index": 0}
            disks = [device.arguments(str) for device in spec.block_device]
            arguments["block_device"] = [root | {"delete_on_termination": True}, *disks]
        return arguments

    @_make.register
    def _key_pair(self, spec: compute.Keypair, manifest: Manifest) -> Resource:
        key_pair = self._resource(manifest)
        if not spec.public_key:
            self.outputs[manifest]["private_key"] = Attribute(key_pair, "private_key")
        return key_pair

    @_make.register
    def _image(self, spec: storage.Image, manifest: Manifest) -> Resource:
        if not re.match(r"\w+://[^/]*@", spec.image_source_url):  # no user and password in it
            return self._resource(manifest)
        return self._resource(manifest, image_source_url=self._secret(manifest, "image_source_url"))

    @_make.register
    def _subnet(self, spec: network.Subnet, manifest: Manifest) -> Resource:
        subnet = self._resource(manifest)
        wiring.subnet_added(subnet, network_id=self._links.token(spec.network_id, manifest))
        return subnet

    @_make.register
    def _port(self, spec: network.NetworkPort, manifest: Manifest) -> Resource:
        port = self._resource(manifest)
        wiring.needs_subnets(port, network_id=self._links.token(spec.network_id, manifest))
        return port

    @_make.register
    def _router(self, spec: network.Router, manifest: Manifest) -> Resource:
        if not spec.external_network_id:
            return self._resource(manifest)
        gateway = self._links.text(spec.external_network_id, manifest)
        if spec.external_network_id.value:  # upstream's charts give the network's name
            gateway = find_id(self._scope, "network", gateway, region=spec.region or None)
        router = self._resource(manifest, external_network_id=gateway)
        wiring.needs_subnets(router, network_id=self._links.token(spec.external_network_id, manifest))
        return router

    @_make.register
    def _interface(self, spec: network.RouterInterface, manifest: Manifest) -> Resource:
        interface = self._resource(manifest)
        wiring.interface_added(interface, subnet_id=self._links.token(spec.subnet_id, manifest))
        return interface

    @_make.register
    def _floating_ip(self, spec: network.FloatingIp, manifest: Manifest) -> Resource:
        link = spec.floating_network_id
        floating_ip = self._resource(manifest, pool=self._links.name(link, manifest))
        if isinstance(self._graph.sources[link], Made):
            wiring.needs_subnets(floating_ip, network_id=self._links.token(link, manifest))
        if spec.port_id:
            wiring.needs_route(floating_ip)
        return floating_ip

    @_make.register
    def _association(self, spec: network.FloatingIpAssociate, manifest: Manifest) -> Resource:
        target = self._outputs_behind(spec.floating_ip)
        address = target.get("address") if "floating_ip_id" in target else None
        by_address = {"floating_ip": address.raw()} if isinstance(address, Attribute) else {}
        association = self._resource(manifest, **by_address)
        wiring.needs_route(association)
        if by_address:  # the floating IP's own attributes learn of this only at the next refresh
            target |= {name: Attribute(association, name) for name in ("port_id", "fixed_ip")}
        return association

    @_make.register
    def _security_group(self, spec: security.SecurityGroup, manifest: Manifest) -> Resource:
        group = self._resource(manifest)
        group_id = group.raw("id")
        self._rules[group_id] = RuleSet(group_id, default_egress=not spec.delete_default_rules)
        for rule in spec.rules:
            self._add_rule(group_id, rule, manifest, f"{self._graph.labels[manifest]}--{rule.key}")
        return group

    @_make.register
    def _rule(self, spec: security.SecurityGroupRule, manifest: Manifest) -> Resource | None:
        group_id = self._links.text(spec.security_group_id, manifest)
        return self._add_rule(group_id, spec, manifest, self._graph.labels[manifest])

    def _add_rule(self, group_id: str, given: RuleFields, manifest: Manifest, part: str) -> Resource | None:
        """The rule's resource, or none for a rule that Neutron makes itself."""
        resolve = partial(self._links.text, manifest=manifest)
        rule = Rule(**given.arguments(resolve, without=("security_group_id", "region")))
        if rule.normalised().protocol not in _KNOWN_PROTOCOLS:
            summary = f"Neutron knows no protocol {given.protocol!r}"
            fix = "use a name such as tcp, udp or icmp, or a number from 0 to 255"
            self._problems.add(given.refusal("protocol", summary, fix))
        rules = self._rules.setdefault(group_id, RuleSet(group_id, default_egress=False))
        if rule in rules:
            summary = "the group has this rule already, from another entry or as Neutron's default egress"
            fix = "remove it: it is made only once"
            self._problems.warn(given.origin, summary, fix, rule="repeated-rule")
        return rules.add(self._scope, rule, part=part, region=manifest.spec.region or None)

    @_make.register
    def _zone(self, spec: dns.DnsZone, manifest: Manifest) -> Resource:
        zone = self._resource(manifest, name=f"{spec.domain_name}.")  # Designate demands the final dot
        for record in spec.records:
            arguments = record.arguments(str) | {"zone_id": zone.raw("id"), "region": spec.region or None}
            part = f"{self._graph.labels[manifest]}--{record.record_type}-{record.record_name[:-1]}"
            Resource(self._scope, dns.DnsRecord.TYPE, arguments, part=part)
        return zone

    @_make.register
    def _credential(self, spec: identity.ApplicationCredential, manifest: Manifest) -> Resource:
        return self._resource(manifest, secret=self._secret(manifest, "secret") if spec.secret else None)

    def _resource(self, manifest: Manifest, **changes: Any) -> Resource:
        spec = manifest.spec
        arguments = spec.arguments(lambda link: self._links.text(link, manifest), without=changes)
        name = {"name": manifest.name} if spec.NAMED else {}
        return Resource(self._scope, spec.TYPE, name | arguments | changes, part=self._graph.labels[manifest])

    def _secret(self, manifest: Manifest, field: str) -> str:
        """A variable in place of a field whose value must not reach the JSON."""
        name = f"{self._graph.labels[manifest]}_{field}".replace("-", "_")
        description = f"The {field} of {manifest.title}"
        token = provider.variable(self._scope, name, description=description, sensitive=True)
        summary = "a secret is never written to the Terraform JSON, so this value is left out"
        fix = f"give it to Terraform, as in TF_VAR_{provider.value_label(self._scope, name)}"
        self._problems.add(manifest.spec.warning(field, summary, fix, rule="secret-left-out"))
        return token

    def _outputs_behind(self, link: Link | None) -> dict[str, Output]:
        source = self._graph.sources[link] if link else None
        return self.outputs[source.manifest] if isinstance(source, Made) else {}
