"""The Terraform that manifests become."""

import json
import re

import pytest
import yaml

import hostspread
from hostspread.files import read_documents
from hostspread.model.intent import GROUPED, Intent
from tests.formats.openmcf.writing import AN_ID, SAMPLES, VALUE, instance, manifest, ref, write
from tests.support.corpus import SHARED, needs_shared
from tests.support.stacks import synthesize, synthesize_app
from tests.support.terraform import BINARIES, Terraform

SERVER = "openstack_compute_instance_v2"


@pytest.fixture
def convert(tmp_path, run_synth):
    def of(*manifests, flags=()):
        run = run_synth(write(tmp_path, *manifests), *flags)
        assert run.status == 0, run.stderr
        return run

    return of


def block(stack, kind, name):
    return {key: value for key, value in stack.resources(f"openstack_{kind}")[name].items() if key != "//"}


def waits(stack):
    return {
        name: [address.rpartition(".")[2] for address in server.get("depends_on", [])]
        for name, server in stack.resources(SERVER).items()
    }


@pytest.mark.slow
@pytest.mark.parametrize("binary", BINARIES)
def test_every_kind_validates(run_synth, binary):
    run_synth(SAMPLES).stack.terraform(binary).validate()


@pytest.mark.slow
def test_every_kind_evaluates_with_its_outputs(run_synth):
    resources, outputs = run_synth(SAMPLES).stack.terraform().mock_apply()
    first = resources[f"{SERVER}.db-1"]
    marks = Intent(stack="samples", pool="apart").to_metadata() | {GROUPED: "true"}
    assert first["metadata"] == {"pg_version": "16.10", "standBy": "no"} | marks
    assert first["user_data"] == '#!/bin/sh\necho "${HOME} %{x}"\n'
    assert first["scheduler_hints"][0]["group"] == outputs["server_group_apart_server_group_id"]
    assert sorted(outputs["server_group_apart_members"]) == sorted(
        outputs[f"instance_db-{n}_instance_id"] for n in "123"
    )
    assert resources[f"{SERVER}.db-2"]["security_groups"] == ["db"]
    assert outputs["load_balancer_member_db-1_weight"] == 0
    assert outputs["dns_zone_team_zone_name"] == "team.example.org."
    assert outputs["dns_record_mail_values"] == ["10 mail.example.org."]
    assert resources["openstack_dns_recordset_v2.team--A-__team_example_org"]["ttl"] == 60
    assert (
        resources["openstack_identity_application_credential_v3.monitor"]["expires_at"]
        == "2035-01-31T00:00:00Z"
    )


def test_the_order_of_files_and_documents_changes_nothing(convert):
    documents = [one.plain() for path in SAMPLES.rglob("*.yaml") for one in read_documents(path)]
    assert convert(*documents).stack.json == convert(*reversed(documents)).stack.json


def test_empty_and_zero_mean_unset_but_where_zero_is_a_value(convert):
    disk = {"sourceType": "volume", "uuid": AN_ID, "volumeSize": 0, "volumeType": ""}
    stack = convert(
        manifest("Network", mtu=0, shared=False, description="", portSecurityEnabled=False, region="north"),
        manifest("DnsRecord", zoneId=VALUE, recordName="a.example.org.", type=2, values=["::1"], ttl=0),
        instance(blockDevice=[disk]),
    ).stack
    assert block(stack, "networking_network_v2", "it") == {
        "name": "it",
        "admin_state_up": True,
        "port_security_enabled": False,
        "region": "north",
    }
    assert {key: block(stack, "dns_recordset_v2", "it")[key] for key in ("type", "ttl")} == {
        "type": "AAAA",
        "ttl": 0,
    }
    server = stack.resources(SERVER)["it"]
    assert server["block_device"] == [
        {"source_type": "volume", "uuid": AN_ID, "boot_index": 0, "delete_on_termination": False}
    ]
    assert "image_name" not in server


def test_members_are_chained_by_zone_whether_their_group_is_made_or_given(convert):
    zones = {"a": "az1", "b": "az2", "c": "az1", "d": "az2"}
    stack = convert(
        manifest("ServerGroup", "apart", policy="anti-affinity"),
        *(instance(name, serverGroupId=ref("apart"), availabilityZone=zone) for name, zone in zones.items()),
        *(instance(name, serverGroupId=VALUE) for name in "xy"),
        instance("z"),
    ).stack
    assert waits(stack) == {"a": [], "b": [], "c": ["a"], "d": ["b"], "x": [], "y": ["x"], "z": []}


def test_a_chain_agrees_with_relationships(convert):
    after_b = {"relationships": [{"kind": "OpenStackInstance", "name": "b", "type": "depends_on"}]}
    stack = convert(instance("a", after_b, serverGroupId=VALUE), instance("b", serverGroupId=VALUE)).stack
    assert waits(stack) == {"a": ["b"], "b": []}


def test_hidden_dependencies_are_added(run_synth):
    stack = run_synth(SAMPLES / "shop").stack
    subnet, interface = "openstack_networking_subnet_v2.shop", "openstack_networking_router_interface_v2.edge"
    assert block(stack, "networking_port_v2", "db-1")["depends_on"] == [subnet]
    assert stack.resources(SERVER)["app"]["depends_on"] == [subnet]
    assert block(stack, "networking_floatingip_associate_v2", "db-1")["depends_on"] == [interface]


def test_a_floating_ip_gets_the_name_of_its_network_and_is_bound_by_address(convert):
    stack = convert(
        manifest("Network", "outside", external=True),
        manifest("FloatingIp", "made", floatingNetworkId=ref("outside")),
        manifest("FloatingIp", "given", floatingNetworkId=VALUE, region="north"),
        manifest(
            "FloatingIpAssociate",
            floatingIp=ref("made", fieldPath="status.outputs.floatingIpId"),
            portId=VALUE,
        ),
    ).stack
    assert (
        block(stack, "networking_floatingip_v2", "made")["pool"]
        == "${openstack_networking_network_v2.outside.name}"
    )
    ((label, found),) = stack.json["data"]["openstack_networking_network_v2"].items()
    assert (found["network_id"], found["region"]) == (AN_ID, "north")
    assert f"{label}.name" in block(stack, "networking_floatingip_v2", "given")["pool"]
    assert block(stack, "networking_floatingip_associate_v2", "it")["floating_ip"].endswith(".made.address}")


def test_one_parameter_serves_references_by_name_and_by_id(convert):
    stack = convert(
        instance(securityGroups=[ref("web")]),
        manifest("NetworkPort", networkId=VALUE, securityGroupIds=[ref("web")]),
        flags=["-p", "OpenStackSecurityGroup/web=frontend"],
    ).stack
    assert stack.resources(SERVER)["it"]["security_groups"] == ["frontend"]
    assert block(stack, "networking_port_v2", "it")["security_group_ids"] == [
        "${data.openstack_networking_secgroup_v2.frontend.id}"
    ]


def test_a_rule_that_neutron_would_refuse_as_a_repeat_is_made_once(convert):
    ssh = {"direction": "ingress", "ethertype": "IPv4", "portRangeMin": 22, "portRangeMax": 22}
    inline = [
        {"key": "ssh", "protocol": "tcp", **ssh},
        {"key": "out", "direction": "egress", "ethertype": "IPv4"},
    ]
    run = convert(
        manifest("SecurityGroup", "web", rules=inline),
        manifest(
            "SecurityGroupRule", securityGroupId=ref("web"), protocol="6", remoteIpPrefix="0.0.0.0/0", **ssh
        ),
    )
    assert list(run.stack.resources("openstack_networking_secgroup_rule_v2")) == ["web--ssh"]
    assert run.stderr.count("warning[repeated-rule]") == 2
    assert run.stack.json["output"]["security_group_rule_it_rule_id"]["value"].endswith(".web--ssh.id}")


@pytest.mark.slow
def test_secrets_are_variables_and_sensitive_outputs(convert, tmp_path):
    run = convert(
        manifest("ApplicationCredential", "ci-bot", secret="hunter2"),
        manifest(
            "Image",
            containerFormat="bare",
            diskFormat="raw",
            imageSourceUrl="https://me:hunter2@example.org/a",
        ),
        manifest("Keypair"),
    )
    written = [path.read_text() for path in (tmp_path / "cdktf.out").rglob("*.json")]
    assert "hunter2" not in "".join([*written, run.stdout, run.stderr])
    sensitive = [name for name, output in run.stack.json["output"].items() if output.get("sensitive")]
    assert sensitive == ["application_credential_ci-bot_secret", "keypair_it_private_key"]
    env = dict.fromkeys(re.findall(r"TF_VAR_\w+", run.stderr), "given")
    assert Terraform(run.stack.folder, env).mock_apply()[1]["application_credential_ci-bot_secret"] == "given"


@pytest.mark.parametrize(
    ("manifests", "words"),
    [
        ([manifest("Network", "a.b"), manifest("Network", "a_b")], "id-collision"),
        ([instance(metadata={"note": "x" * 256})], "spec.metadata"),
        ([instance(userData="#" * 60_000)], "spec.userData"),
        ([instance(tags=["a/b"])], "spec.tags"),
        (
            [
                manifest(
                    "SecurityGroupRule",
                    securityGroupId=VALUE,
                    direction="egress",
                    ethertype="IPv4",
                    protocol="tpc",
                )
            ],
            "spec.protocol",
        ),
    ],
)
def test_what_only_building_can_tell_is_refused_at_its_line(run_synth, tmp_path, manifests, words):
    run = run_synth(write(tmp_path, *manifests))
    assert (run.status, words in run.stderr, "in.yaml:" in run.stderr) == (2, True, True)


@needs_shared
def test_each_example_of_the_server_group_page_works_as_printed(run_synth, tmp_path):
    page = (SHARED / "references/openmcf-server-group.txt").read_text("utf-8")
    examples = re.findall(r"^apiVersion:.*?\n\n", page, re.MULTILINE | re.DOTALL)
    assert len(examples) == 5
    for example in examples:
        (tmp_path / "server-group.yaml").write_text(example)
        given, run = yaml.safe_load(example), run_synth(tmp_path / "server-group.yaml")
        name, spec = given["metadata"]["name"], given["spec"]
        assert block(run.stack, "compute_servergroup_v2", name) == {
            "name": name,
            "policies": [spec.pop("policy")],
            **spec,
        }
        assert {key.removeprefix(f"server_group_{name}_") for key in run.stack.json["output"]} == {
            "server_group_id",
            "name",
            "members",
            "region",
        }


class TestConstruct:
    @pytest.mark.slow
    def test_it_takes_tokens_and_gives_them(self, tmp_path):
        from cdktf import TerraformOutput

        path = write(
            tmp_path,
            manifest("Router", "edge"),
            manifest("ServerGroup", "apart", policy="anti-affinity"),
            instance("db", serverGroupId=ref("apart"), networks=[{"uuid": ref("lan")}]),
        )

        def build(stack):
            lan = hostspread.Network(stack, "lan")
            hostspread.Subnet(stack, "private", network=lan, cidr="10.0.0.0/24")
            for id in ("blue", "green"):
                files = hostspread.OpenMcfManifests(stack, id, path, parameters={"lan": lan.id})
            files.resources["db"].config_drive = True
            for name, output in {
                "db": "instance_id",
                "apart": "members",
                "edge": "external_gateway_ip",
            }.items():
                TerraformOutput(stack, name, value=files.outputs[name][output])

        stack = synthesize(tmp_path, build)
        resources, outputs = stack.terraform().mock_apply()
        server = resources[f"{SERVER}.green-db"]
        assert server["network"][0]["uuid"] == resources["openstack_networking_network_v2.lan"]["id"]
        assert stack.resources(SERVER)["green-db"]["depends_on"] == ["openstack_networking_subnet_v2.private"]
        assert (outputs["db"], outputs["apart"], outputs["edge"]) == (server["id"], [server["id"]], "")
        assert outputs["blue_instance_db_instance_id"] == resources[f"{SERVER}.blue-db"]["id"]
        assert server["config_drive"] is True

    @pytest.mark.slow
    def test_another_stack_can_read_its_outputs(self, tmp_path):
        def build(app):
            base, user = hostspread.OpenStackStack(app, "base"), hostspread.OpenStackStack(app, "user")
            files = hostspread.OpenMcfManifests(base, "files", write(tmp_path, manifest("Network", "lan")))
            (tmp_path / "user").mkdir()
            port = write(tmp_path / "user", manifest("NetworkPort", networkId=ref("lan")))
            hostspread.OpenMcfManifests(
                user, "files", port, parameters={"lan": files.outputs["lan"]["network_id"]}
            )

        stacks = synthesize_app(tmp_path, build)
        assert "data.terraform_remote_state" in json.dumps(
            [stacks["user"].json.get(part) for part in ("resource", "locals")]
        )
        stacks["user"].terraform().validate()

    def test_servers_from_python_and_from_files_wait_for_each_other(self, tmp_path):
        def build(stack):
            ours = hostspread.ServerGroup(stack, "ours", policy="anti-affinity")
            path = write(
                tmp_path,
                manifest("Network", "lan"),
                manifest("ServerGroup", "theirs", policy="anti-affinity"),
                instance("a", serverGroupId=ref("ours")),
                instance("b", serverGroupId=ref("theirs"), networks=[{"uuid": ref("lan")}]),
            )
            files = hostspread.OpenMcfManifests(stack, "files", path, parameters={"ours": ours.id})
            subnet = hostspread.Subnet(
                stack, "private", network=files.outputs["lan"]["network_id"], cidr="10.0.0.0/24"
            )
            for id, group in {"c": ours, "d": files.outputs["theirs"]["server_group_id"]}.items():
                hostspread.Instance(
                    stack, id, subnet=subnet, flavor="m1.small", image="linux", server_group=group
                )
            with pytest.raises(ValueError, match=r"a token such as its \.id"):
                hostspread.OpenMcfManifests(stack, "again", path, parameters={"ours": ours})

        assert waits(synthesize(tmp_path, build)) == {
            "files-a": [],
            "files-b": ["private"],
            "c": ["files-a"],
            "d": ["files-b"],
        }

    def test_a_token_in_a_file_is_refused(self, tmp_path):
        def build(stack):
            lan = hostspread.Network(stack, "lan")
            with pytest.raises(ValueError, match=r"holds a CDKTF token.*\n.*spec.userData"):
                hostspread.OpenMcfManifests(stack, "files", write(tmp_path, instance(userData=lan.id)))

        synthesize(tmp_path, build)

    def test_it_names_what_it_holds_and_keeps_its_warnings(self, tmp_path):
        def build(stack):
            path = write(tmp_path, manifest("Keypair", "web"), instance("web"), manifest("Network", "lan"))
            files = hostspread.OpenMcfManifests(stack, "files", [path])
            assert (
                files.resources["OpenStackKeypair/web"].terraform_resource_type
                == "openstack_compute_keypair_v2"
            )
            assert list(files.outputs) == ["OpenStackInstance/web", "OpenStackKeypair/web", "lan"]
            assert [finding.rule for finding in files.findings] == ["generated-key"]
            with pytest.raises(ValueError, match=r"OpenStackInstance/web, OpenStackKeypair/web$"):
                files.resources["web"]
            with pytest.raises(KeyError, match="did you mean 'lan'"):
                files.resources["lab"]
            with pytest.raises(ValueError, match="did you mean 'fingerprint'"):
                files.outputs["OpenStackKeypair/web"]["fingerprnt"]

        synthesize(tmp_path, build)
        manifest_json = json.loads((tmp_path / "cdktf.out/manifest.json").read_text())
        (annotation,) = manifest_json["stacks"]["test"]["annotations"]
        assert "warning[generated-key]" in annotation["message"]
