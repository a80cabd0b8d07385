"""Every third-party sample of every format. Pick one format with `-k heat/`."""

import pytest

from tests.support.corpus import needs_shared
from tests.support.entries import corpus_entries, synth_arguments
from tests.support.terraform import Terraform, planned

pytestmark = [needs_shared, pytest.mark.slow]

AN_ID = "0a1b2c3d-0000-4000-8000-000000000001"
WITH_MADE_UP_KEYS = {
    f"openmcf/keypair/{name}.yaml"
    for name in (
        "catalog-multi-region-keypair-with-region-override",
        "catalog-quick-start",
        "dev-manifest",
        "example-import-an-ed25519-key",
        "example-keypair-with-organization-metadata",
    )
}


def entries(wanted):
    chosen = list(filter(wanted, corpus_entries()))
    return pytest.mark.parametrize("entry", chosen, ids=[entry["id"] for entry in chosen])


def is_whole(entry):
    return entry["core"] and not entry.get("placeholders")


def assert_creates(stack, expected):
    """Count in a plan under the provider's real schema, so that `for_each` is counted too."""
    secrets = [name for name, variable in stack.json.get("variable", {}).items() if "default" not in variable]
    plan = Terraform(stack.folder, {f"TF_VAR_{name}": "1" for name in secrets}).mock_plan()
    servers = planned(plan, "openstack_compute_instance_v2").values()
    groups = planned(plan, "openstack_compute_servergroup_v2").values()
    found = {
        "servers": len(servers),
        "server_names": sorted(server.get("name", "") for server in servers),
        "server_groups": sorted(group["policies"][0] for group in groups),
        "networks": len(planned(plan, "openstack_networking_network_v2")),
        "subnets": len(planned(plan, "openstack_networking_subnet_v2")),
    }
    assert {key: found[key] for key in expected} == expected


@entries(lambda entry: entry["id"] in WITH_MADE_UP_KEYS)
def test_a_made_up_key_is_refused(entry, run_synth):
    run = run_synth(*synth_arguments(entry))
    assert run.status == 2 and "not an OpenSSH public key" in run.stderr


@entries(lambda entry: is_whole(entry) and entry["id"] not in WITH_MADE_UP_KEYS)
def test_a_whole_sample_converts_and_plans_as_expected(entry, run_synth):
    run = run_synth(*synth_arguments(entry))
    assert run.status == 0, run.stderr
    assert_creates(run.stack, entry["expect"])


@entries(lambda entry: not is_whole(entry))
def test_any_other_converts_with_a_warning_or_is_refused_by_name(entry, run_synth):
    run = run_synth(*synth_arguments(entry))
    names = [*entry.get("unresolved_refs", []), *entry.get("non_core_types", [])]
    if names or entry.get("placeholders"):
        assert run.status == 2
        assert [name for name in names or ["error[placeholder]"] if name not in run.stderr] == []
        assert any(file in run.stderr for file in entry["files"])
    else:
        assert run.status == 0, run.stderr
        assert "warning[" in run.stderr
        assert_creates(run.stack, entry["expect"])


@entries(lambda entry: entry.get("unresolved_refs"))
def test_parameters_supply_what_a_sample_refers_to(entry, run_synth):
    supplied = [f"--parameter={name}={AN_ID}" for name in entry["unresolved_refs"]]
    run = run_synth(*synth_arguments(entry), *supplied)
    assert run.status == 0, run.stderr
    assert len(run.stack.resources("openstack_compute_instance_v2")) == entry["expect"]["servers"]
    assert AN_ID in (run.stack.folder / "cdk.tf.json").read_text()
