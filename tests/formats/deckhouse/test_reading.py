import pytest
from hypothesis import given, settings

from tests.formats.deckhouse.writing import PASSWORD, SAMPLE, config, findings, group, masters
from tests.support.corpus import SHARED, needs_shared
from tests.support.mutations import mutated

ZONES = {"zones": ["az1", "az2"]}


def with_group(machine=None, **fields):
    return config(nodeGroups=[group(machine, **fields)], **ZONES)


REFUSED = {
    "standard.internalNetworkCIDR": config(section={"internalNetworkCIDR": "10.0.0.1/24"}),
    "standardWithNoRouter.internalNetworkCIDR": config(
        "StandardWithNoRouter", {"internalNetworkCIDR": "fd00::/64"}
    ),
    "standard.internalNetworkDNSServers[0]": config(section={"internalNetworkDNSServers": ["dns.example"]}),
    "standard.internalNetworkSecurity": config(section={"internalNetworkSecurity": "true|false"}),
    "standard.externalNetworkName": config(section={"externalNetworkName": "<EXTERNAL_NETWORK>"}),
    "layout": config(standard=None),
    "sshPublicKey": config(sshPublicKey="ssh-rsa AAAAC3NzaC1lZDI1NTE5"),
    "sshAllowList[0]": config(sshAllowList=["office"]),
    "zones": config(zones=["az1", "az1"]),
    "nodeGroup": config(nodeGroup=[]),
    "provider.tenantID": config(provider={"tenantName": "a", "tenantID": "b"}),
    "masterNodeGroup.replicas": config(masterNodeGroup=masters(replicas=0)),
    "masterNodeGroup.volumeTypeMap": config(zones=["az9"]),
    "masterNodeGroup.serverGroup": config(masterNodeGroup=masters(serverGroup={"policy": "ManuallyManaged"})),
    "masterNodeGroup.serverGroup.manuallyManaged": config(
        masterNodeGroup=masters(serverGroup={"policy": "AntiAffinity", "manuallyManaged": {"id": "x"}})
    ),
    "nodeGroups[0].name": with_group(name="master"),
    "nodeGroups[0].replicas": with_group(replicas=10_000),
    "nodeGroups[0].zones": with_group(zones=["az3"]),
    "nodeGroups[0].instanceClass": with_group({"mainNetwork": None}),
    "nodeGroups[0].instanceClass.floatingIPPools": config(
        "StandardWithNoRouter", nodeGroups=[group({"floatingIPPools": ["public"]})], **ZONES
    ),
    "nodeGroups[0].volumeTypeMap": with_group({"rootDiskSize": 20}, volumeTypeMap={"az3": "ssd"}),
}


@pytest.mark.parametrize("path", REFUSED)
def test_a_fault_is_refused_at_its_path(path):
    (finding,) = findings(REFUSED[path])
    assert (finding.severity, finding.place.split(": ")[1]) == ("error", path)


WARNED = [
    ("breaks-schema", "default type", with_group({"rootDiskSize": 20})),
    ("breaks-schema", "flavor's disk", with_group(volumeTypeMap={"az1": "ssd"})),
    ("breaks-schema", "left out", config(provider="...")),
    ("breaks-schema", "50 GB", config(masterNodeGroup=masters({"rootDiskSize": 40}))),
    ("breaks-schema", "/24", config(section={"internalNetworkCIDR": "10.0.0.0/26"})),
    ("no-effect", "restricts nothing", config("Simple", sshAllowList=["192.0.2.0/24"])),
    ("no-effect", "not used", config(simple={"externalNetworkName": "public"})),
    ("no-effect", "no port on 'lab'", with_group({"networksWithSecurityDisabled": ["lab"]})),
    ("no-effect", "'values'", with_group(nodeTemplate={"taints": [{"key": "a", "values": "b"}]})),
    (
        "no-effect",
        "no security groups",
        config(
            section={"internalNetworkSecurity": False},
            masterNodeGroup=masters({"additionalSecurityGroups": ["audit"]}),
        ),
    ),
    ("approximated", "192.0.2.0/24", config(sshAllowList=["192.0.2.7/24"])),
    ("zones-assumed", "az1", config(nodeGroups=[group()])),
    ("type-borrowed", "ssd in az2", with_group({"rootDiskSize": 20}, volumeTypeMap={"az1": "ssd"})),
]


@pytest.mark.parametrize(("rule", "words", "text"), WARNED, ids=[words for _, words, _ in WARNED])
def test_a_harmless_fault_draws_one_warning(rule, words, text):
    (finding,) = findings(text)
    assert (finding.severity, finding.rule) == ("warning", rule)
    assert words in finding.summary


def test_the_sample_draws_no_warning():
    assert findings(SAMPLE.read_text(), prefix=None) == []


def test_parameters_are_needed_only_where_the_files_are_silent():
    neither = {"prefix": None, "podSubnetCIDR": None}
    assert [one.fix.split("-p ")[1] for one in findings(config(), **neither)] == [
        "prefix=…",
        "podSubnetCIDR=…",
    ]
    assert findings(config("Simple"), podSubnetCIDR=None) == []
    assert [one.place for one in findings(config(), prefix="Kube_1")] == ["parameter prefix"]
    overruled = findings(SAMPLE.read_text(), prefix="other", zones="az3")
    assert [one.place.split(": ")[1] for one in overruled] == ["cloud.prefix", "zones"]


@pytest.mark.parametrize(
    "line",
    [
        f"  password:{PASSWORD}: x",
        f"  password: {{a,{PASSWORD}}}\n  pasword: {PASSWORD}",
        f"  password {PASSWORD}",
        f"password: {PASSWORD}\nx:",
        f"  password: *{PASSWORD}",
        f"  password: !{PASSWORD}",
    ],
)
def test_a_mistyped_password_is_not_quoted(line):
    found = findings(SAMPLE.read_text().replace(f"  password: {PASSWORD}", line))
    assert {finding.severity for finding in found} == {"error"}
    assert PASSWORD not in "".join(map(str, found))


@needs_shared
def test_the_reference_example_is_refused_because_its_group_has_no_zone():
    page = (SHARED / "references" / "deckhouse-cluster-configuration.txt").read_text("utf-8")
    example = page.split("Example:\n", 1)[1].split("  • apiVersion")[0]
    (no_zone,) = (one for one in findings(example, prefix=None) if one.rule == "no-zone")
    assert "'front' is left with no zone: it lists eu-1a, eu-1b" in no_zone.summary


@settings(max_examples=150)
@given(mutated(SAMPLE.read_text()))
def test_a_damaged_file_is_read_or_refused_with_a_place(text):
    assert all(finding.place.startswith("in.yaml:") for finding in findings(text))


@pytest.mark.parametrize(
    ("line", "cause"),
    [("sshAllowList:\n#  - 198.51.100.0/24", "has no entry"), ("", "there is no sshAllowList")],
)
def test_ssh_that_is_open_without_being_asked_for_draws_a_warning(line, cause):
    (warning,) = findings(config().replace("sshAllowList: []", line))
    assert warning.rule == "open-to-anyone" and cause in warning.summary
    assert findings(config(sshAllowList=["0.0.0.0/0"])) == findings(config(sshAllowList=[])) == []
