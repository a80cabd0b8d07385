"""Templates on the lab: beside the real Heat, and the affinity guide's pair on their own."""

import re
from pathlib import Path

import pytest

from tests.compute.samples import PUBLIC_KEY
from tests.formats.heat.differential import Case, compare, differences
from tests.support.commands import hostspread
from tests.support.corpus import affinity_guide, needs_shared
from tests.support.project import new_project

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def projects(lab, project):
    """One for Heat, and one for Terraform."""
    with new_project(lab) as other:
        yield project, other


def test_the_language_gives_what_heat_gives(projects, tmp_path):
    case = Case(
        template=SAMPLES / "language/main.yaml",
        environments=[SAMPLES / "language/site/first.yaml", SAMPLES / "language/site/second.yaml"],
        prepare=lambda _: {"explicit": "from-the-command"},
    )
    heats, ours = compare(*projects, case, tmp_path)
    # The one deliberate difference, which comes with a warning.
    assert [seen["outputs"].pop("null_property") for seen in (heats, ours)] == ["", "its-default"]
    assert not (lines := differences(heats, ours)), "\n".join(lines)
    assert ours["outputs"]["precedence"] == ["from-the-command", "from-parameters", "from-defaults", "second"]


def test_resources_are_what_heat_makes(projects, tmp_path):
    def prepare(project):
        network = project.cloud.network.create_network(name="there-already")
        project.cloud.network.create_subnet(
            network_id=network.id, name="there", cidr="10.3.0.0/24", ip_version=4
        )
        project.cloud.compute.create_keypair(name="key-there", public_key=PUBLIC_KEY)
        return {
            "image_id": project.cloud.image.find_image("linux").id,
            "public_id": project.cloud.network.find_network("public").id,
            "existing_net": network.id,
            "password": 'se$cret"s:${x}',
        }

    heats, ours = compare(
        *projects,
        Case(template=SAMPLES / "cloud/main.yaml", prepare=prepare, secrets=("password",)),
        tmp_path,
    )
    for seen in (heats, ours):
        assert re.fullmatch(r"[A-Za-z0-9]{32}", seen["outputs"].pop("random"))
    assert not (lines := differences(heats, ours)), "\n".join(lines)
    assert [kind for kind, found in ours.items() if not found] == []


@needs_shared
def test_the_affinity_guide_puts_one_pair_together_and_the_other_apart(project, tmp_path):
    for name, text in zip(("group.yaml", "server.yaml"), affinity_guide(), strict=True):
        (tmp_path / name).write_text(text)
    hostspread("synth", "group.yaml", cwd=tmp_path)
    project.terraform(tmp_path / "cdktf.out/stacks/group").apply()
    hosts = {name: server.host_id for name, server in project.servers().items()}
    assert all(hosts.values())
    assert hosts["server_0"] == hosts["server_1"]
    assert hosts["antiserver_0"] != hosts["antiserver_1"]
