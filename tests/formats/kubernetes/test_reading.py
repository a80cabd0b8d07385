import json

import pytest
import yaml
from hypothesis import given, settings

from tests.formats.kubernetes.writing import FLAGS, HOST, SAMPLE, convert, selector, term, workload
from tests.support.mutations import mutated


def budget(api="policy/v1", **spec):
    envelope = {"apiVersion": api, "kind": "PodDisruptionBudget", "metadata": {"name": "budget"}}
    return envelope | {"spec": {"selector": selector()} | spec}


def with_claim(storage="1Gi", **fields):
    claim = {"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": storage}}} | fields}
    deleted = {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}
    return workload(spec={"volumeClaimTemplates": [claim]} | deleted)


@pytest.mark.parametrize(
    ("spec", "quorum", "rules"),
    [
        ({"minAvailable": 2}, 2, []),
        ({"minAvailable": 0}, 0, []),
        ({"minAvailable": "50%"}, 4, []),
        ({"maxUnavailable": 0}, 7, []),
        ({"maxUnavailable": "30%"}, 4, []),
        ({"maxUnavailable": 9}, 0, []),
        ({"minAvailable": 9}, 7, ["approximated"]),
        ({"minAvailable": 2, "selector": {}}, 2, []),
        ({"minAvailable": 2, "selector": {}, "api": "policy/v1beta1"}, None, ["selects-nothing"]),
        ({"minAvailable": 2, "selector": None}, None, ["selects-nothing"]),
    ],
)
def test_a_budget_is_the_pools_quorum(spec, quorum, rules):
    outcome = convert(budget(**spec), workload(replicas=7))
    assert (outcome.pools["web"].quorum, outcome.rules) == (quorum, rules)


@pytest.mark.parametrize(
    ("available", "quorums", "rules"),
    [
        (5, {"db": 1, "web": 4}, []),
        (4, {"db": 1, "web": 3}, ["approximated"]),
        (3, {"db": 0, "web": 3}, ["approximated"]),
        (1, {"db": 0, "web": 1}, ["approximated"]),
        (0, {"db": 0, "web": 0}, []),
    ],
)
def test_the_quorums_under_one_budget_add_up_to_it(available, quorums, rules):
    outcome = convert(budget(minAvailable=available, selector={}), workload(replicas=4), workload("db", 1))
    assert ({name: pool.quorum for name, pool in outcome.pools.items()}, outcome.rules) == (quorums, rules)


@pytest.mark.parametrize(
    ("quantity", "size_gb", "exact"),
    [
        ("10Gi", 10, True),
        ("2048Mi", 2, True),
        ("1.5Ti", 1536, True),
        (2**30, 1, True),
        ("500Mi", 1, False),
        ("100G", 94, False),
        ("12e9", 12, False),
        ("1288490188800m", 2, False),  # how the API prints 1.2Gi
    ],
)
def test_a_quantity_is_rounded_up_to_gibibytes(quantity, size_gb, exact):
    outcome = convert(with_claim(quantity))
    assert (outcome.pools["web"].disks["data"].size_gb, not outcome.rules) == (size_gb, exact)


def test_what_a_claim_loses_is_said():
    manifest = with_claim(storageClassName="fast", accessModes=["ReadWriteMany"], dataSource={"name": "old"})
    assert convert(manifest).rules == ["no-counterpart"] * 3
    assert convert(manifest, **{"storageClass.fast": "ssd"}).pools["web"].disks["data"].type == "ssd"


def test_an_older_chart_gives_its_storage_class_in_an_annotation():
    manifest = with_claim()
    (claim,) = manifest["spec"]["volumeClaimTemplates"]
    claim["metadata"]["annotations"] = {"volume.beta.kubernetes.io/storage-class": "fast"}
    assert convert(manifest, **{"storageClass.fast": "ssd"}).pools["web"].disks["data"].type == "ssd"


@pytest.mark.parametrize(
    ("documents", "path", "fix"),
    [
        ([with_claim("10GB")], "requests.storage", "10Gi"),
        ([with_claim("0")], "requests.storage", "10Gi"),
        ([workload(), budget(minAvailable="150%")], "spec.minAvailable", "100%"),
        ([workload(), budget(minAvailable=1, maxUnavailable=1)], "spec.maxUnavailable", "keep one"),
        ([workload(nodeSelecter={})], "spec.nodeSelecter", "'nodeSelector'"),
        ([workload(spec={"affinity": {}})], "spec.affinity", "under spec.template.spec"),
        ([workload(containers=[{"affinity": {}}])], "containers[0].affinity", "under spec.template.spec"),
        ([workload(apart=[term(HOST, labelSelector={"app": "web"})])], "labelSelector.app", "matchLabels"),
        ([workload(apart=[term(HOST, weight=101)])], "weight", "1 to 100"),
        ([workload(replicas=10_001)], "spec.replicas", "check the count"),
        ([workload("Web")], "metadata.name", "lower-case"),
        ([workload(), workload("db") | {"kind": "StatefulSet."}], "kind", "'StatefulSet'"),
        ([with_claim() | {"kind": "Deployment"}], "volumeClaimTemplates", "StatefulSet"),
    ],
)
def test_a_fault_is_refused_at_its_path(documents, path, fix):
    (finding,) = convert(*documents).findings
    assert finding.severity == "error"
    assert finding.place.endswith(path)
    assert fix in finding.fix


def test_a_field_that_never_existed_is_refused_with_the_real_one():
    (finding,) = convert(SAMPLE.read_text().replace("SchedulingIgnored", "SchedulingRequired", 1)).findings
    assert "did you mean 'requiredDuringSchedulingIgnoredDuringExecution'" in finding.fix


def test_a_field_of_a_later_release_draws_only_a_warning():
    outcome = convert(workload(quantumEntanglement=True))
    assert (list(outcome.pools), outcome.rules) == (["web"], ["unknown-key"])


def test_the_apis_own_lists_leave_the_kind_off_their_items():
    item = {key: value for key, value in workload().items() if key in ("metadata", "spec")}
    assert list(convert({"kind": "DeploymentList", "items": [item]}).pools) == ["web"]


def test_a_bare_list_of_workloads_is_read(run_synth, tmp_path):
    (path := tmp_path / "items.json").write_text(json.dumps([workload(), workload("db")]))
    assert len(run_synth(path, *FLAGS).stack.resources("openstack_compute_instance_v2")) == 2


def test_another_apis_kind_of_the_same_name_is_skipped():
    stage = {"apiVersion": "gateway.example.org/v1", "kind": "Deployment", "spec": {"stage": "live"}}
    assert list(convert(stage, workload()).pools) == ["web"]


def test_a_charts_values_draw_one_error_that_says_to_render_them():
    (finding,) = convert({"kind": "Deployment", "replicaCount": 2, "image": {"tag": "1"}}).findings
    assert "helm template" in finding.fix


def test_what_a_kustomization_would_change_draws_a_warning(run_synth, tmp_path):
    (tmp_path / "web.yaml").write_text(yaml.safe_dump(workload()))
    (tmp_path / "kustomization.yaml").write_text("resources: [web.yaml]\nreplicas: [{name: web, count: 9}]")
    assert "warning[not-rendered]: Kustomize's 'replicas'" in run_synth(tmp_path, *FLAGS).stderr


WEB = """\
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{image: a}]}
"""


@pytest.mark.parametrize(
    "text",
    [
        WEB.replace("app: web", "app: web, app: web"),
        WEB.replace("image: a", "image: a, image: b"),
        WEB.replace("name: web", "name: web, labels: {tier: a, tier: b}"),
        WEB + "---\nkind: ConfigMap\ndata: {a: 1, a: 2}",
    ],
    ids=["same value", "container", "own label", "other document"],
)
def test_a_repeated_key_that_changes_nothing_passes(text):
    outcome = convert(text)
    assert (len(outcome.pools["web"].zones), outcome.rules) == (2, [])


@pytest.mark.parametrize(
    ("text", "path"),
    [
        (WEB.replace("app: web", "app: web, app: db"), "spec.template.metadata.labels.app"),
        (WEB + "  replicas: 3", "spec.replicas"),
        (WEB + WEB.replace("name: web", "name: db"), "metadata"),
        (WEB + "kind: Service", "kind"),
        ("kind: List\nitems: [{kind: Deployment}]\nitems: []", "items"),
    ],
    ids=["pod's label", "replicas", "joined workloads", "joined kinds", "joined lists"],
)
def test_a_repeated_key_that_could_change_the_servers_is_refused(text, path):
    (finding,) = convert(text).findings
    assert (finding.rule, finding.place.rpartition(": ")[2]) == ("duplicate-key", path)


def test_namespaces_keep_namesakes_apart():
    twins = [workload(apart=[term(HOST)]) | {"metadata": {"name": "web", "namespace": one}} for one in "ab"]
    pools = convert(*twins).pools
    assert pools["a-web"].group is not pools["b-web"].group
    assert convert(workload(), workload()).rules == ["duplicate-document"]
    assert convert(workload(apart=[term(HOST, namespaces=["shop"])]), namespace="shop").rules == []


def test_parameters_are_demanded_checked_and_may_be_one_workloads():
    (missing,) = convert(workload(), workload("db"), flavor=None, network=None).findings
    assert missing.fix == "give -p flavor=NAME -p network=NAME"
    assert "did you mean 'flavor'" in convert(workload(), flavour="big").findings[0].fix
    pools = convert(workload(), workload("db"), **{"db.flavor": "big"}).pools
    assert [pool.machine.flavor for pool in pools.values()] == ["big", "m1.small"]
    assert convert(with_claim(), storageZones="nova").pools["web"].storage_zones["az2"] == "nova"
    assert "az2, az3" in convert(with_claim(), storageZones="az1=left").findings[0].summary


@settings(max_examples=150)
@given(mutated(SAMPLE.read_text()))
def test_a_damaged_file_is_read_or_refused_with_a_place(text):
    assert all(finding.place.startswith("in.yaml:") for finding in convert(text).findings)


@pytest.mark.parametrize("source", [{"persistentVolumeClaim": {"claimName": "data"}}, {"ephemeral": {}}])
@pytest.mark.parametrize(("name", "rules"), [("data", []), ("other", ["no-counterpart"])])
def test_a_claim_template_replaces_the_volume_of_its_name(source, name, rules):
    claim = {"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": "1Gi"}}}}
    spec = {"volumeClaimTemplates": [claim], "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}
    outcome = convert(workload(spec=spec, volumes=[{"name": name, **source}]))
    assert (outcome.rules, list(outcome.pools["web"].disks)) == (rules, ["data"])
