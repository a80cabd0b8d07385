"""What is accepted, warned of and refused, before Node starts."""

import pytest
from hypothesis import given, settings

from hostspread import InputError
from hostspread.files import parse_documents
from hostspread.formats import inputs as frame
from hostspread.formats.conversion import checked
from hostspread.formats.inputs import Inputs
from hostspread.formats.openmcf.manifests import KINDS
from hostspread.formats.openmcf.reading import read
from hostspread.formats.openmcf.references import Existing, Made
from tests.formats.openmcf.writing import AN_ID, SAMPLES, VALUE, instance, manifest, ref, write
from tests.support.mutations import mutated


@pytest.fixture
def findings(tmp_path):
    def of(*manifests, **parameters):
        inputs = Inputs.read(write(tmp_path, *manifests), stack_name="test", parameters=parameters)
        try:
            checked(read, inputs)
        except InputError as error:
            return error.findings
        return inputs.problems.warnings

    return of


@pytest.fixture
def sources(tmp_path):
    """What each reference resolves to, in the file's order."""

    def of(*manifests, **parameters):
        inputs = Inputs.read(write(tmp_path, *manifests), stack_name="test", parameters=parameters)
        return [
            (one.manifest.title, one.manifest.metadata.env, one.attribute) if isinstance(one, Made) else one
            for link, one in checked(read, inputs).sources.items()
            if link.value is None
        ]

    return of


def rule(**spec):
    usual = {"securityGroupId": VALUE, "direction": "ingress", "ethertype": "IPv4"}
    return manifest("SecurityGroupRule", **usual | spec)


def subnet(name="it", metadata=None, /, **spec):
    return manifest("Subnet", name, metadata, **{"networkId": VALUE, "cidr": "10.0.0.0/24"} | spec)


def monitor(**spec):
    usual = {"poolId": VALUE, "type": "TCP", "delay": 5, "timeout": 3, "maxRetries": 2}
    return manifest("LoadBalancerMonitor", **usual | spec)


def pool(**spec):
    return manifest("LoadBalancerPool", listenerId=VALUE, protocol="HTTP", lbMethod="ROUND_ROBIN", **spec)


def member(**spec):
    return manifest("LoadBalancerMember", poolId=VALUE, address="10.0.0.1", protocolPort=80, **spec)


def path_of(finding):
    return finding.place.rpartition(": ")[2]


INLINE = {"key": "a", "direction": "egress", "ethertype": "IPv4"}
RECORD = {"recordType": "A", "recordName": "a.example.org.", "values": ["192.0.2.1"]}
BOOT = {"sourceType": "volume", "uuid": AN_ID}

REFUSED = [
    (manifest("ServerGroup"), "spec"),
    (manifest("ServerGroup", policy="spread"), "spec.policy"),
    (manifest("ServerGroup", "", policy="affinity"), "metadata.name"),
    (manifest("ServerGroup", policy="affinity") | {"apiVersion": "openstack.openmcf.org/v2"}, "apiVersion"),
    (manifest("ContainerCluster"), "kind"),
    (manifest("Keypair", publicKey="-----BEGIN OPENSSH PRIVATE KEY-----"), "spec.publicKey"),
    (instance(flavorId="1"), "spec.flavorId"),
    (instance(flavorName=""), "spec"),
    (instance(networks=[]), "spec.networks"),
    (instance(networks=[{}]), "spec.networks[0]"),
    (instance(networks=[{"uuid": VALUE, "port": VALUE}]), "spec.networks[0].port"),
    (instance(blockDevice=[{"sourceType": "disk"}]), "spec.blockDevice[0].sourceType"),
    (instance(tags=["a", "a"]), "spec.tags"),
    (instance(keyPair={"value": ""}), "spec.keyPair.value"),
    (instance(keyPair=""), "spec.keyPair"),
    (instance(keyPair=VALUE | ref("key")), "spec.keyPair"),
    (instance(imageName="<image-name>"), "spec.imageName"),
    (instance("{{ values.env }}-vm"), "metadata.name"),
    (manifest("Network", mtu=-1), "spec.mtu"),
    (manifest("Network", dnsDomain="example.org"), "spec.dnsDomain"),
    (subnet(cidr="10.0.0.0"), "spec.cidr"),
    (subnet(cidr="10.0.0.0/33"), "spec.cidr"),
    (subnet(ipVersion=5), "spec.ipVersion"),
    (subnet(gatewayIp="10.0.0.1", no_gateway=True), "spec.no_gateway"),
    (subnet(allocationPools=[{"start": "10.0.0.2"}]), "spec.allocationPools[0]"),
    (manifest("Router", enableSnat=False), "spec.enableSnat"),
    (manifest("Router", externalFixedIps=[{"subnetId": AN_ID}]), "spec.externalFixedIps"),
    (
        manifest("NetworkPort", networkId=VALUE, securityGroupIds=[VALUE], noSecurityGroups=True),
        "spec.noSecurityGroups",
    ),
    (manifest("SecurityGroup", rules=[INLINE, dict(INLINE)]), "spec.rules[1].key"),
    (
        manifest("SecurityGroup", rules=[INLINE | {"protocol": "icmp", "portRangeMax": 0}]),
        "spec.rules[0].portRangeMax",
    ),
    (rule(protocol="tcp", portRangeMin=22), "spec.portRangeMin"),
    (rule(portRangeMin=22, portRangeMax=22), "spec.portRangeMin"),
    (rule(remoteIpPrefix="10.0.0.0/8", remoteGroupId=VALUE), "spec.remoteGroupId"),
    (manifest("FloatingIp", floatingNetworkId=VALUE, fixedIp="10.0.0.5"), "spec.fixedIp"),
    (manifest("Volume", size=0), "spec.size"),
    (manifest("Volume", size=1, snapshotId=AN_ID, imageId=VALUE), "spec.imageId"),
    (
        manifest("LoadBalancerListener", loadbalancerId=VALUE, protocol="TERMINATED_HTTPS", protocolPort=443),
        "spec.protocol",
    ),
    (
        manifest("LoadBalancerListener", loadbalancerId=VALUE, protocol="TCP", protocolPort=0),
        "spec.protocolPort",
    ),
    (pool(persistence={"type": "SOURCE_IP", "cookieName": "a"}), "spec.persistence.cookieName"),
    (member(weight=257), "spec.weight"),
    (monitor(maxRetries=11), "spec.maxRetries"),
    (monitor(urlPath="/"), "spec.urlPath"),
    (manifest("Image", containerFormat="bare", diskFormat="img"), "spec.diskFormat"),
    (manifest("RoleAssignment", roleId="a", userId="b"), "spec"),
    (manifest("RoleAssignment", roleId="a", domainId="b", userId="c", groupId="d"), "spec.groupId"),
    (manifest("ApplicationCredential", expiresAt="tomorrow"), "spec.expiresAt"),
    (manifest("DnsZone", domainName="Example.org"), "spec.domainName"),
    (manifest("DnsZone", domainName="example.org", type="SECONDARY"), "spec.type"),
    (
        manifest("DnsZone", domainName="example.org", records=[RECORD, dict(RECORD)]),
        "spec.records[1].recordName",
    ),
    (
        manifest("DnsRecord", zoneId=VALUE, recordName="a.example.org", type="A", values=["a"]),
        "spec.recordName",
    ),
    (manifest("DnsRecord", zoneId=VALUE, recordName="a.example.org.", type=14, values=["a"]), "spec.type"),
    (manifest("DnsRecord", zoneId=VALUE, recordName="a.example.org.", type="A", values=[]), "spec.values"),
]

WARNED = [
    (subnet(networkId=AN_ID), "catalogue-spelling", "spec.networkId"),
    (subnet(cidr="10.0.0.5/24"), "will-drift", "spec.cidr"),
    (subnet(cidr="2001:db8::/64"), "will-fail", "spec.cidr"),
    (subnet(description="<what for>"), "placeholder", "spec.description"),
    (subnet() | {"status": {"outputs": {}}}, "ignored-field", "status"),
    (member(description="a"), "ignored-field", "spec.description"),
    (manifest("Keypair"), "generated-key", "spec"),
    (instance(imageName=None), "will-fail", "spec"),
    (instance(imageId=AN_ID), "ignored-field", "spec.imageName"),
    (instance(blockDevice=[BOOT]), "ignored-field", "spec.imageName"),
    (instance(imageName=None, blockDevice=[BOOT, dict(BOOT)]), "will-fail", "spec.blockDevice[1]"),
    (instance(blockDevice=[{"sourceType": "blank", "bootIndex": -1}]), "will-fail", "spec.blockDevice[0]"),
    (
        instance(networks=[{"port": VALUE}], securityGroups=[{"value": "a"}]),
        "will-drift",
        "spec.securityGroups",
    ),
    (rule(protocol="tcp", portRangeMin=0, portRangeMax=80), "will-fail", "spec.portRangeMin"),
    (rule(remoteIpPrefix="::/0"), "will-fail", "spec.remoteIpPrefix"),
    (manifest("FloatingIpAssociate", floatingIp=VALUE, portId=VALUE), "will-fail", "spec.floatingIp"),
    (manifest("Image", containerFormat="bare", diskFormat="raw"), "will-fail", "spec"),
]


@pytest.mark.parametrize(("document", "path"), REFUSED, ids=[path for _, path in REFUSED])
def test_each_rule_refuses_at_its_field(findings, document, path):
    assert [(one.severity, path_of(one)) for one in findings(document)] == [("error", path)]


@pytest.mark.parametrize(("document", "rule", "path"), WARNED, ids=[path for *_, path in WARNED])
def test_what_upstream_allows_but_will_not_do_as_it_says_is_a_warning(findings, document, rule, path):
    assert [(one.severity, one.rule, path_of(one)) for one in findings(document)] == [("warning", rule, path)]


def test_the_samples_cover_all_25_kinds_with_no_warning():
    inputs = Inputs.read(SAMPLES, stack_name="test")
    assert {manifest.kind for manifest in checked(read, inputs).labels} == set(KINDS)
    assert (len(KINDS), inputs.problems.warnings) == (25, ())


def test_errors_of_all_manifests_come_together_and_none_is_reported_twice(findings):
    found = findings(
        manifest("Network", "net", mut=1400),
        subnet(networkId=ref("net")),
        manifest("Servergroup", policy="affinity"),
        instance(keyPair=ref("admin")),
    )
    assert [(one.rule, one.fix.partition("?")[0]) for one in found] == [
        ("unknown-key", "did you mean 'mtu'"),
        ("unknown-kind", "did you mean 'OpenStackServerGroup'"),
        (
            "missing-reference",
            "add its file, or name an existing resource with -p OpenStackKeypair/admin=NAME",
        ),
    ]


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        (ref("a"), ("OpenStackNetwork/a", "", "id")),
        (ref("a", fieldPath="status.outputs.networkId"), ("OpenStackNetwork/a", "", "id")),
        (ref("a", field="status.outputs.network_id"), ("OpenStackNetwork/a", "", "id")),
        (ref("a", field_path="metadata.name"), ("OpenStackNetwork/a", "", "name")),
        (ref("a", kind="OpenStackSubnet"), ("OpenStackSubnet/a", "", "network_id")),
        (ref("a", kind="OpenStackSubnet", fieldPath="spec.networkId"), AN_ID),
    ],
)
def test_a_reference_has_defaults_for_kind_and_path(sources, reference, expected):
    assert sources(manifest("Network", "a"), subnet("a"), subnet("b", networkId=reference)) == [expected]


@pytest.mark.parametrize(
    ("reference", "rule", "words"),
    [
        (ref("privat"), "missing-reference", "did you mean 'private'?"),
        (ref("edge"), "missing-reference", "did you mean 'OpenStackRouter/edge'?"),
        (
            ref("private", fieldPath="status.outputs.netwrok_id"),
            "unknown-output",
            "'status.outputs.network_id'?",
        ),
        (ref("edge", kind="OpenStackRouter"), "unknown-output", "external_network_id"),
        (ref("private", kind="OpenstackNetwork"), "unknown-kind", "did you mean 'OpenStackNetwork'?"),
        (ref("it", kind="OpenStackSubnet"), "reference-cycle", "OpenStackSubnet/it -> OpenStackSubnet/it"),
    ],
)
def test_a_bad_reference_is_named(findings, reference, rule, words):
    (found,) = findings(
        manifest("Network", "private"), manifest("Router", "edge"), subnet(networkId=reference)
    )
    assert (found.rule, words in str(found)) == (rule, True)


def test_references_stay_within_their_environment(sources, findings):
    dev, prod = (manifest("Network", "a", {"env": env}) for env in ("dev", "prod"))
    own, other = subnet("own", {"env": "dev"}, networkId=ref("a")), subnet(networkId=ref("a", env="prod"))
    assert [env for _, env, _ in sources(dev, prod, own, other)] == ["dev", "prod"]
    assert findings(prod, own)[0].summary == "no manifest OpenStackNetwork/a was given for env 'dev'"
    assert findings(dev, prod, subnet(networkId=ref("a")))[0].rule == "ambiguous-reference"
    assert findings(dev, dev | {"spec": {}})[0].rule == "duplicate-manifest"


@pytest.mark.parametrize("key", ["OpenStackNetwork/lan", "lan"])
def test_a_parameter_supplies_a_missing_manifest(sources, key):
    assert sources(subnet(networkId=ref("lan")), **{key: "office"}) == [
        Existing("OpenStackNetwork", "office", "id")
    ]


def test_a_parameter_stands_for_one_thing_only(findings, sources):
    server = instance(keyPair=ref("a"), serverGroupId=ref("a"))
    assert [one.rule for one in findings(server, a="x")] == ["ambiguous-reference"]
    assert sources(server, **{"a": "x", "OpenStackServerGroup/a.server_group_id": "y"}) == ["x", "y"]


def test_an_unused_parameter_is_refused(findings):
    missing, unused = findings(subnet(networkId=ref("lan")), **{"OpenStackNetwork/lna": "x"})
    assert (missing.rule, unused.rule) == ("missing-reference", "unknown-parameter")
    assert unused.fix.startswith("did you mean 'OpenStackNetwork/lan'?")


def test_groups_that_cannot_hold_their_members_are_warned_of(findings):
    group = manifest("ServerGroup", "near", policy="affinity", region="north")
    first = instance("a", serverGroupId=ref("near"), availabilityZone="az1")
    second = instance("b", serverGroupId=ref("near"), availabilityZone="az2", region="south")
    assert [path_of(one) for one in findings(group, first, second)] == [
        "spec.serverGroupId",
        "spec.availabilityZone",
    ]


def test_servers_are_limited(findings, monkeypatch):
    monkeypatch.setattr(frame, "MAX_SERVERS", 2)
    assert findings(instance("a"), instance("b")) == ()
    assert [one.rule for one in findings(instance("a"), instance("b"), instance("c"))] == ["too-many-servers"]


EVERY_KIND = "---\n".join(path.read_text() for path in sorted(SAMPLES.rglob("*.yaml")))


@settings(max_examples=100)
@given(mutated(EVERY_KIND))
def test_damaged_manifests_are_read_or_refused_with_a_place(text):
    try:
        checked(read, Inputs(files=(), documents=tuple(parse_documents(text, "in.yaml")), stack_name="test"))
    except InputError as error:
        assert all(finding.place.startswith("in.yaml:") for finding in error.findings)
