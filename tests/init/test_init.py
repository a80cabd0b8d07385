"""`hostspread init`: what it writes, and what it chooses on clouds that differ."""

import json
import os
import pty
import subprocess
import sys
from importlib import metadata

import pytest

from hostspread import check
from hostspread.cloud.neutron import LiveNetwork
from hostspread.files import Node
from hostspread.operations.init.choices import choose
from hostspread.placement.inventory.parsing import parse_inventory
from hostspread.projects.files import _requirements
from tests.lab.layout import OPTIONAL, default_topology
from tests.stacks.bundled import assert_settled
from tests.support.commands import hostspread, run
from tests.support.project import new_project
from tools.steps import ROOT

PUBLIC = LiveNetwork(id="1", name="public", external=True)


def chosen(networks=(PUBLIC,), **inventory):
    cloud = parse_inventory(Node.of(default_topology() | inventory, "inventory"))
    return choose(cloud, networks, lambda _, proposal: proposal)


def test_it_picks_a_recent_ordinary_image_and_the_smallest_ordinary_flavor_that_boots_it():
    images = {
        name: {"min_disk": 15}
        for name in ("amphora-ubuntu", "Windows 2025", "Ubuntu 9.10", "Ubuntu 24.04", "cirros")
    }
    sizes = {
        "tiny": (512, 20),
        "thin": (2048, 10),
        "fine": (2048, 20),
        "big": (8192, 80),
        "a-gpu": (2048, 15),
    }
    flavors = {name: {"vcpus": 1, "ram_mb": ram, "disk_gb": disk} for name, (ram, disk) in sizes.items()}
    flavors["a-gpu"]["extra_specs"] = {"pci_passthrough:alias": "gpu:1"}
    choices = chosen(images=images, flavors=flavors)
    assert (choices.image, choices.flavor, choices.root_volume_gb) == ("Ubuntu 24.04", "fine", None)


def test_storage_zones_of_other_names_are_paired_in_order():
    assert chosen(volume_zones=["s2", "s1", "s3"]).storage_zones == {"az1": "s1", "az2": "s2", "az3": "s3"}


@pytest.mark.slow
def test_without_credentials_it_marks_what_to_fill_in_and_never_overwrites(tmp_path):
    folder = tmp_path / "my shop"
    said = hostspread("init", folder, env={"PATH": str(tmp_path)}).stdout
    assert (
        "Replace each FILL-IN" in said
        and "npm install --global cdktf-cli@0.20.12" in said
        and "nodejs=22" in said
    )
    assert (folder / "requirements.txt").read_text().startswith("hostspread[cloud] @ file://")
    assert "*.tfstate" in (folder / ".gitignore").read_text()
    run(sys.executable, "-m", "unittest", cwd=folder)
    report = check(folder / "cdktf.out", ROOT / "tests/lab/topology.json")
    assert (report.stacks[0].name, report.verdict) == ("my-shop", "impossible") and "'FILL-IN'" in str(report)

    (folder / "main.py").write_text("mine")
    assert "nothing was written" in hostspread("init", folder, status=2).stderr
    assert (folder / "main.py").read_text() == "mine"


@pytest.mark.parametrize(
    ("installed_from", "written"),
    [
        ("https://me:token@example.org/h.git", "https://example.org/h.git"),
        ("ssh://git@example.org/h.git", "ssh://git@example.org/h.git"),
        ("file:///srv/h", "file://localhost/srv/h"),
    ],
)
def test_a_repository_is_pinned_to_its_commit_with_no_token(monkeypatch, installed_from, written):
    origin = json.dumps({"url": installed_from, "vcs_info": {"vcs": "git", "commit_id": "abc"}})
    read = metadata.PathDistribution.read_text
    monkeypatch.setattr(
        metadata.PathDistribution,
        "read_text",
        lambda package, name: origin if name == "direct_url.json" else read(package, name),
    )
    assert _requirements("cdktf").startswith(f"hostspread[cloud] @ git+{written}@abc\n")


def test_it_asks_at_a_terminal(project, tmp_path):
    ours, theirs = pty.openpty()
    os.write(ours, b"\nm1.large\n")
    command = [sys.executable, "-m", "hostspread", "init", tmp_path]
    subprocess.run(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | project.env, check=True
    )
    assert b"Which flavor? [m1.small]" in os.read(ours, 10_000)
    assert 'flavor="m1.large"' in (tmp_path / "main.py").read_text()


@pytest.mark.long
def test_it_deploys_unedited_with_one_zone_no_routers_and_flavors_with_no_disk(own_lab, tmp_path):
    topology = {
        "hosts": {name: {"zone": "one"} for name in "abc"},
        "flavors": {"bare": {"vcpus": 1, "ram_mb": 2048, "disk_gb": 0}},
    }
    without = [service for service in OPTIONAL if service != "cinder"]
    with own_lab(default_topology() | topology, without=without) as lab, new_project(lab) as project:
        project.set_quotas("neutron", router=0)
        network = project.admin.network.create_network(
            name="campus", is_shared=True, is_port_security_enabled=False
        )
        project.admin.network.create_subnet(network_id=network.id, cidr="172.16.0.0/24", ip_version=4)
        assert "the existing campus" in hostspread("init", tmp_path / "shop", env=project.env).stdout
        run(sys.executable, "main.py", cwd=tmp_path / "shop")
        terraform = project.terraform(tmp_path / "shop/cdktf.out/stacks/shop")
        terraform.apply()
        assert_settled(project, terraform)
        assert len({server.host_id for server in project.servers().values()}) == 3
