"""Typed resources are made when a program first looks, and no program can tell."""

import json
import sys

import cdktf
import jsii
import pytest
from cdktf import App, Aspects, IAspect, TerraformOutput, TerraformResource, TerraformStack
from constructs import Construct, Node

from hostspread import Instance, Network, OpenStackStack, ServerGroup, Subnet, Volume, tcp
from hostspread.provider.hooks import LOOKS
from hostspread.provider.tree import everything_in
from tests.compute.scene import Scene
from tests.stacks.bundled import NAMES
from tests.support.bindings import bindings, on_cdktn
from tests.support.commands import copy_app, run
from tests.support.stacks import read_stacks
from tools.steps import ROOT

SERVER = "openstack_compute_instance_v2"
WAYS = {
    "children": lambda stack: stack.node.children,
    "find_all": lambda stack: stack.node.root.node.find_all(),
    "find_child": lambda stack: stack.node.find_child("db").node.find_child(f"{SERVER}.db-0"),
    "try_find_child": lambda stack: Node.of(stack).try_find_child("db"),
    "try_remove_child": lambda stack: stack.node.try_remove_child("nothing"),
    "all_providers": lambda stack: stack.all_providers(),
    "aspects": lambda stack: Aspects.of(scope=stack),
    "picture": cdktf.Testing.render_construct_tree,
}


@jsii.implements(IAspect)
class Visitor:
    def __init__(self):
        self.seen = []

    def visit(self, node):
        if isinstance(node, TerraformResource):
            self.seen.append(f"{node.terraform_resource_type}.{node.friendly_unique_id}")


def servers_in(stack):
    resources = (one for one in everything_in(stack) if isinstance(one, TerraformResource))
    return [one.friendly_unique_id for one in resources if one.terraform_resource_type == SERVER]


def add_pool(scene, id):
    group = ServerGroup(scene.stack, f"{id}-apart", policy="anti-affinity")
    pool = scene.pool(id, count=2, server_group=group, data_volumes={"data": Volume(size_gb=1)})
    pool.allow_from(pool, tcp(22))
    TerraformOutput(scene.stack, f"{id}-ids", value=group.members)
    return pool


@pytest.mark.parametrize("look", WAYS.values(), ids=WAYS)
def test_a_look_finds_earlier_and_later_resources_and_changes_no_json(look):
    plain, seen = Scene(), Scene()
    for scene in plain, seen:
        add_pool(scene, "db")
        if scene is seen:
            look(scene.stack)
        add_pool(scene, "web").node.add_dependency(scene.server("first"))
    assert servers_in(plain.stack) == []
    assert sorted(servers_in(seen.stack)) == ["db-0", "db-1", "first", "web-0", "web-1"]
    assert plain.json() == seen.json()


def test_every_member_of_node_is_known_to_look_or_not():
    harmless = {
        *("of", "PATH_SEP", "id", "path", "addr", "root", "scope", "scopes", "locked", "default_child"),
        *("add_dependency", "remove_dependency", "dependencies", "add_metadata", "metadata"),
        *("set_context", "get_context", "try_get_context", "get_all_context", "add_validation", "validate"),
    }
    assert {name for name in vars(Node) if not name.startswith("_")} <= harmless.union(LOOKS[Node])


@pytest.mark.parametrize("from_javascript", [False, True])
def test_an_aspect_visits_every_resource(tmp_path, from_javascript):
    app, visitor = App(outdir=str(tmp_path)), Visitor()
    scene = Scene(app)
    aspects = jsii.sinvoke(Aspects, "of", [scene.stack]) if from_javascript else Aspects.of(scene.stack)
    aspects.add(visitor)
    add_pool(scene, "db")
    app.synth()
    written = read_stacks(tmp_path)["prod"].json["resource"]
    ours = {f"{kind}.{label}" for kind in written if kind != "terraform_data" for label in written[kind]}
    assert set(visitor.seen) == ours and len(ours) > 10


def test_a_look_in_the_middle_of_synthesis_loses_and_doubles_nothing():
    @jsii.implements(cdktf.IStringProducer)
    class Looker:
        def produce(self, _context):
            return str(len(late.stack.node.find_all()) > 0)

    plain, late = Scene(), Scene()
    add_pool(plain, "db"), add_pool(late, "db")
    TerraformOutput(late.stack, "looked", value=cdktf.Lazy.string_value(Looker()))
    assert late.json()["resource"] == plain.json()["resource"]
    assert len(servers_in(late.stack)) == 2


def test_a_token_still_names_its_resource_after_a_late_change_of_label():
    scene = Scene()
    scene.server()
    scene.common["subnet"].resource.override_logical_id("late")
    (fixed_ip,) = scene.resources("networking_port_v2")["x"]["fixed_ip"]
    assert fixed_ip["subnet_id"].split(".")[1] in scene.resources("networking_subnet_v2")


def test_what_is_found_is_typed_and_has_its_arguments():
    instance, provider = bindings("compute_instance_v2"), bindings("provider")
    stack = OpenStackStack(cdktf.Testing.app(), "prod", region="One")
    Instance(Construct(stack, "tier"), "x", subnet="net", flavor="small", image="linux", zone="az1")
    (server,) = (one for one in stack.node.find_all() if isinstance(one, instance.ComputeInstanceV2))
    (found,) = stack.all_providers()
    assert server.availability_zone_input == "az1" and server.node.path.startswith("prod/tier/x/")
    assert isinstance(found, provider.OpenstackProvider) and found.region_input == "One"


def test_a_users_typed_resource_needs_no_look_to_find_the_provider():
    scene = Scene()
    bindings("networking_network_v2").NetworkingNetworkV2(scene.stack, "mine")
    assert (
        "mine"
        in json.loads(cdktf.Testing.synth(scene.stack, True))["resource"]["openstack_networking_network_v2"]
    )


@pytest.mark.skipif(on_cdktn(), reason="only the typed bindings name their provider")
def test_a_stack_without_the_provider_is_still_refused():
    stack = TerraformStack(cdktf.Testing.app(), "plain")
    Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24")
    with pytest.raises(RuntimeError, match="without a matching provider"):
        cdktf.Testing.synth(stack, True)


@pytest.mark.slow
def test_every_bundled_stack_is_the_same_typed_and_plain(tmp_path):
    program = f"""
import pathlib, sys
sys.path.append({str(ROOT)!r})
from cdktf import App
from stacks.catalogue import add_stacks
app = App()
add_stacks(app, pathlib.Path("cdktf.json"))
if sys.argv[1] == "typed":
    app.node.find_all()
app.synth()
"""
    found = {}
    for way in "typed", "plain":
        run(sys.executable, "-c", program, way, cwd=copy_app(tmp_path / way))
        found[way] = read_stacks(tmp_path / way / "cdktf.out")
    for name in NAMES:
        typed, plain = (without_stack_comment(stacks[name].json) for stacks in found.values())
        assert typed == plain, name


@pytest.mark.slow
def test_a_program_that_never_looks_loads_no_bindings(tmp_path):
    app = ROOT / "benchmarks/apps/unlike_pools.py"
    imports = run(sys.executable, "-X", "importtime", app, "2", "out", cwd=tmp_path).stderr
    assert "hostspread.provider.bindings" in imports and "cdktf_cdktf_provider_openstack" not in imports


def without_stack_comment(config):
    """It lists which overrides were used. The state's path is in the test's folder."""
    del config["//"]["metadata"], config["terraform"]["backend"]
    return config
