from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hostspread.formats.kubernetes.schema import PREFERRED, REQUIRED
from tests.formats.kubernetes.writing import HOST, ZONE, convert, spread, term, workload
from tests.support.corpus import SHARED, needs_shared

ROUND, ONE = "az1 az2 az3", "az1 az1 az1"
CLOSE, LOST = "approximated", "rule-lost"


def node_term(*expressions):
    rules = [{"key": key, "operator": operator, "values": values} for key, operator, *values in expressions]
    return {"matchExpressions": rules}


def required_nodes(*terms):
    return {REQUIRED: {"nodeSelectorTerms": list(terms)}}


PREFERS_AZ2 = {PREFERRED: [{"weight": 1, "preference": node_term((ZONE, "In", "az2"))}]}

ALONE = {
    "no rule": ({}, None, ROUND, []),
    "hosts apart": ({"apart": [term(HOST)]}, "anti-affinity", ROUND, []),
    "hosts rather apart": ({"apart": [term(HOST, weight=5)]}, "soft-anti-affinity", ROUND, [CLOSE]),
    "one host": ({"together": [term(HOST)]}, "affinity", ONE, []),
    "rather one host": ({"together": [term(HOST, weight=5)]}, "soft-affinity", ONE, [CLOSE]),
    "zones apart": ({"apart": [term("failure-domain.beta.kubernetes.io/zone")]}, None, ROUND, []),
    "zones rather apart": ({"apart": [term(ZONE, weight=5)]}, None, ROUND, [CLOSE]),
    "one zone": ({"together": [term(ZONE)], "apart": [term(HOST)]}, "anti-affinity", ONE, []),
    "zone spread": ({"spreads": [spread(ZONE)]}, None, ROUND, []),
    "soft zone spread": ({"spreads": [spread(ZONE, "ScheduleAnyway")]}, None, ROUND, [CLOSE]),
    "host spread": ({"spreads": [spread(HOST)]}, "soft-anti-affinity", ROUND, [CLOSE]),
    "spread and apart": ({"spreads": [spread(HOST)], "apart": [term(HOST)]}, "anti-affinity", ROUND, []),
    "hard beats soft": ({"together": [term(HOST)], "apart": [term(HOST, weight=9)]}, "affinity", ONE, [LOST]),
    "heavier wins": (
        {"together": [term(HOST, weight=9)], "apart": [term(ZONE, weight=5)]},
        *("soft-affinity", ONE, [CLOSE, LOST]),
    ),
    "spread beats soft": (
        {"together": [term(HOST, weight=9)], "spreads": [spread(ZONE)]},
        None,
        ROUND,
        [LOST],
    ),
    "custom key": ({"apart": [term("rack")]}, None, ROUND, ["no-counterpart"]),
    "regions": ({"apart": [term("topology.kubernetes.io/region")]}, None, ROUND, ["no-counterpart"]),
    "another's pods": ({"apart": [term(HOST, "cache")]}, None, ROUND, ["selects-nothing"]),
    "no selector": ({"apart": [term(HOST, labelSelector=None)]}, None, ROUND, ["selects-nothing"]),
    "empty selector": ({"apart": [term(HOST, labelSelector={})]}, "anti-affinity", ROUND, []),
    "another namespace": ({"apart": [term(HOST, namespaces=["x"])]}, None, ROUND, ["selects-nothing"]),
    "every namespace": (
        {"apart": [term(HOST, namespaces=["x"], namespaceSelector={})]},
        *("anti-affinity", ROUND, [CLOSE]),
    ),
    "other revisions": (
        {"apart": [term(HOST, mismatchLabelKeys=["controller-revision-hash"])]},
        *(None, ROUND, [CLOSE, "selects-nothing"]),
    ),
    "zone selector": (
        {"nodeSelector": {ZONE: "az2", "disk": "ssd"}},
        None,
        "az2 az2 az2",
        ["no-counterpart"],
    ),
    "terms are alternatives": (
        {"nodes": required_nodes(node_term((ZONE, "In", "az3")), node_term((ZONE, "In", "az1")), {})},
        *(None, "az1 az3 az1", []),
    ),
    "expressions all hold": (
        {"nodes": required_nodes(node_term((ZONE, "In", "az1", "az2"), (ZONE, "NotIn", "az1")))},
        *(None, "az2 az2 az2", []),
    ),
    "preferred zone": ({"nodes": PREFERS_AZ2}, None, "az2 az2 az2", [CLOSE]),
    "spread beats preferred zone": ({"nodes": PREFERS_AZ2, "spreads": [spread(ZONE)]}, None, ROUND, [CLOSE]),
    "tolerations": ({"tolerations": [{"operator": "Exists"}]}, None, ROUND, ["no-counterpart"]),
}


@pytest.mark.parametrize("case", ALONE)
def test_a_rule_gives_its_group_zones_and_findings(case):
    rules, policy, zones, findings = ALONE[case]
    outcome = convert(workload(**rules))
    assert (outcome.rules, outcome.placement()) == (findings, (policy, zones))


@pytest.mark.parametrize(
    ("manifest", "zones", "rule"),
    [
        (workload(replicas=4, apart=[term(ZONE)]), "a,b,c", "unsatisfiable"),
        (workload(spreads=[spread(ZONE, minDomains=3)]), "a,b", "unsatisfiable"),
        (workload(nodeSelector={ZONE: "us-east-1a"}), "a,b", "no-zone"),
        (workload(nodes=required_nodes(node_term((ZONE, "NotIn", "a")))), None, "no-zone"),
        (workload(apart=[term(ZONE)]), None, "missing-parameter"),
    ],
)
def test_a_hard_rule_that_the_zones_cannot_meet_is_refused(manifest, zones, rule):
    outcome = convert(manifest, zones=zones)
    assert (outcome.pools, outcome.rules) == ({}, [rule])


def test_without_zones_a_selector_names_them_or_nova_chooses():
    assert convert(workload(nodeSelector={ZONE: "b"}), zones=None).placement() == (None, "b b b")
    assert convert(workload(together=[term(HOST)]), zones=None).placement() == ("affinity", "")
    assert convert(workload(apart=[term(ZONE, weight=1)]), zones=None).rules == [LOST]


def test_a_custom_key_can_be_declared():
    manifest = workload(replicas=10, spreads=[spread("dc")], apart=[term("box", weight=1)])
    policy, zones = convert(manifest, zones="a,b", dc="zone", box="host").placement()
    assert (policy, Counter(zones.split())) == ("soft-anti-affinity", {"a": 5, "b": 5})
    assert [one.fix for one in convert(manifest, dc="zones").findings] == ["write dc=zone or dc=host"]
    assert convert(workload(), dc="zone").rules == ["no-effect"]


def test_a_term_on_another_workload_makes_one_group():
    outcome = convert(workload(apart=[term(HOST, "db")]), workload("db", 8))
    assert outcome.pools["web"].group is outcome.pools["db"].group
    assert (outcome.placement()[0], outcome.rules) == ("anti-affinity", [CLOSE, "group-quota"])


def test_a_server_cannot_join_two_groups():
    web = workload(apart=[term(HOST)], together=[term(HOST, "cache")])
    outcome = convert(web, workload("cache", apart=[term(HOST, "cache")]))
    assert outcome.pools["web"].group is not outcome.pools["cache"].group
    assert outcome.placement("web") == outcome.placement("cache") == ("anti-affinity", ROUND)
    assert "affinity by host toward cache is lost" in outcome.findings[0].summary


def test_workloads_that_go_together_share_a_zone_that_both_allow():
    outcome = convert(workload(together=[term(HOST, "db")]), workload("db", 1, nodeSelector={ZONE: "az2"}))
    assert (outcome.placement(), outcome.placement("db")) == (
        ("affinity", "az2 az2 az2"),
        ("affinity", "az2"),
    )


def test_workloads_that_avoid_each_others_zones_get_their_own_while_there_are_enough():
    def keepers(*names):
        return convert(*(workload(name, 1, apart=[term(ZONE, *names)]) for name in names))

    three = keepers("a", "b", "c")
    assert (" ".join(three.placement(name)[1] for name in "abc"), three.rules) == (ROUND, [])
    assert keepers("a", "b", "c", "d").rules == [LOST, LOST]


def test_groups_that_a_later_rule_joins_become_one_in_one_zone():
    pairs = {"a": "b", "b": "a", "c": "d", "d": "c", "e": "da"}
    pools = convert(*(workload(name, 1, together=[term(HOST, *to)]) for name, to in pairs.items())).pools
    assert {tuple(one.name for one in pool.group.workloads) for pool in pools.values()} == {tuple("abcde")}
    assert {zone for pool in pools.values() for zone in pool.zones} == {"az1"}


_NAMES = st.lists(st.sampled_from("abc"), min_size=1, unique=True)
_TERMS = st.lists(
    st.builds(
        lambda key, apps, weight: term(key, *apps, weight=weight),
        *(st.sampled_from([HOST, ZONE]), _NAMES, st.sampled_from([None, None, 1, 50])),
    ),
    max_size=2,
)


@settings(max_examples=60)
@given(st.tuples(*[st.tuples(st.integers(1, 3), _TERMS, _TERMS)] * 3))
def test_a_required_term_holds_or_is_reported_lost(drawn):
    described = dict(zip("abc", drawn, strict=True))
    outcome = convert(*(workload(name, n, apart=a, together=t) for name, (n, a, t) in described.items()))
    lost = [finding.summary for finding in outcome.findings if finding.rule == LOST]

    def holds(name, other, key, together):
        own, theirs = outcome.pools[name], outcome.pools[other]
        if key == HOST:
            policy = "affinity" if together else "anti-affinity"
            return own.group and own.group is theirs.group and own.group.policy == policy
        if together:
            return len({*own.zones, *theirs.zones}) == 1
        return len(set(own.zones)) == len(own.zones) if name == other else not {*own.zones} & {*theirs.zones}

    for name, (_, *both) in described.items():
        if (group := outcome.pools[name].group) and group.policy == "affinity":
            assert len({zone for one in group.workloads for zone in outcome.pools[one.name].zones}) == 1
        for together, terms in enumerate(both):
            for hard in (one for one in terms if "weight" not in one):
                key, others = hard["topologyKey"], hard["labelSelector"]["matchExpressions"][0]["values"]
                title = f"{name}'s required {'' if together else 'anti-'}affinity by {key[-4:]}"
                reported = any(summary.startswith(title.replace("by name", "by host")) for summary in lost)
                assert reported or all(holds(name, other, key, together) for other in others)


@needs_shared
def test_the_answers_manifest_works_as_printed():
    page = (SHARED / "references" / "statefulset-across-data-centres.txt").read_text("utf-8")
    manifest = page[page.index("apiVersion:") : page.index("The above would")]
    assert convert(manifest).placement("openldap") == ("soft-anti-affinity", ROUND)
    by_site = convert(
        manifest.replace(HOST, "dc").replace("replicas: 3", "replicas: 4"), zones="a,b", dc="zone"
    )
    assert by_site.placement("openldap") == (None, "a b a b")
