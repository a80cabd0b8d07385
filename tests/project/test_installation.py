"""The library as others install it: from a wheel or a git URL, away from the checkout."""

import os
import shutil
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import distribution, distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.bindings import on_cdktn
from tests.support.commands import run
from tools.steps import ROOT, TOOLS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("installation")]

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
NOT_SOURCE = shutil.ignore_patterns(
    ".git", ".venv", ".tools", ".lab", ".*_cache", "__pycache__", "*.egg-info", "build", "cdktf.out"
)
EXAMPLE = """\
from cdktf import App
from hostspread import Instance, Network, OpenStackStack, Router, ServerGroup, ServerPool, Subnet, tcp

app = App()
stack = OpenStackStack(app, "prod")
router = Router(stack, "router", external_network="public")
subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24", router=router)
bastion = Instance(stack, "bastion", subnet=subnet, flavor="m1.small", image="linux", floating_ip=True)
apart = ServerGroup(stack, "apart", policy="anti-affinity")
db = ServerPool(stack, "db", subnet=subnet, flavor="m1.large", image="linux", count=3,
                zones=["az1", "az2", "az3"], server_group=apart, quorum=True)
bastion.allow_from("198.51.100.0/24", tcp(22))
db.allow_from(bastion, tcp(22))
app.synth()
"""
TEMPLATE = """\
heat_template_version: 2021-04-16
resources:
  apart: {type: OS::Nova::ServerGroup, properties: {policies: [anti-affinity]}}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, because building leaves files behind."""
    return shutil.copytree(ROOT, tmp_path_factory.mktemp("source") / "checkout", ignore=NOT_SOURCE)


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    return build_wheel(source, tmp_path_factory.mktemp("wheel"))


def build_wheel(origin, folder):
    run(*PIP, "wheel", "--no-deps", "--no-index", "--no-build-isolation", "--wheel-dir", folder, origin)
    return next(folder.glob("*.whl"))


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def install(wheel, home, *extras):
    """A new environment with the wheel and only what it declares, linked from here to need no network."""
    venv.create(home, symlinks=True)
    run(*PIP, "--python", home / "bin/python", "install", "--no-deps", "--no-index", "--no-compile", wheel)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (ours,) = distributions(path=[str(packages)])
    for needed in dependencies(ours, [*extras, "cdktn"] if on_cdktn() else extras, seen=set()):
        for name in {path.parts[0] for path in needed.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(needed.locate_file(name))
    return home / "bin"


def dependencies(package, extras, seen):
    for requirement in map(Requirement, package.requires or []):
        marker = requirement.marker
        if requirement not in seen and (
            not marker or any(marker.evaluate({"extra": e}) for e in ["", *extras])
        ):
            seen.add(requirement)
            needed = distribution(requirement.name)
            assert requirement.specifier.contains(needed.version), f"the lock does not satisfy {requirement}"
            yield needed
            yield from dependencies(needed, requirement.extras, seen)


def test_the_wheel_holds_the_whole_library_and_nothing_else(source, wheel):
    files = (path for path in (source / "constructs/hostspread").rglob("*") if path.is_file())
    assert contents(wheel) == {path.relative_to(source / "constructs").as_posix() for path in files}
    assert "hostspread/py.typed" in contents(wheel)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_gives_the_same_files(source, wheel, tmp_path):
    plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_DIR": str(source / ".git"), "GIT_INDEX_FILE": "index"}
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in ["init"], ["add", "."], [*identity, "commit", "--message=Copy"]:
        run("git", *words, cwd=source, env=plain)
    assert contents(build_wheel(f"git+{source.as_uri()}", tmp_path)) == contents(wheel)


def test_with_no_extra_it_synthesizes_checks_and_says_what_is_missing(wheel, tmp_path):
    programs = install(wheel, tmp_path / "my environment")
    (tmp_path / "example.py").write_text(EXAMPLE)
    (tmp_path / "group.yaml").write_text(TEMPLATE)

    def hostspread(*arguments, **options):
        return run(programs / "hostspread", *arguments, cwd=tmp_path, **options)

    run(programs / "python", "example.py", cwd=tmp_path)
    no_node = {"PATH": str(programs)}
    inventory = ROOT / "tests/lab/topology.json"
    checked = hostspread("check", "cdktf.out", "--inventory", inventory, "--format", "json", env=no_node)
    assert checked.json["verdict"] == "fits"
    hostspread("synth", "group.yaml", "-o", "heat")
    assert "anti-affinity" in (tmp_path / "heat/stacks/group/cdk.tf.json").read_text()

    for missing, result in [
        ("Node", hostspread("synth", "group.yaml", env=no_node, status=2)),
        ("hostspread[cloud]", hostspread("audit", status=2)),
        ("hostspread[cloud]", hostspread("inventory", status=2)),
    ]:
        assert missing in result.stderr
        assert "Traceback" not in result.stderr


def test_with_the_cloud_extra_each_other_command_runs_without_node(wheel, project, tmp_path):
    programs = install(wheel, tmp_path / "my environment", "cloud")
    (programs / "terraform").symlink_to(TOOLS / "bin/terraform")
    (tmp_path / "example.py").write_text(EXAMPLE)
    run(programs / "python", "example.py", cwd=tmp_path)
    stack = tmp_path / "cdktf.out/stacks/prod"
    project.terraform(stack).plan()

    def hostspread(*arguments):
        return run(
            programs / "hostspread", *arguments, cwd=tmp_path, env=project.env | {"PATH": str(programs)}
        )

    assert "m1.large" in hostspread("inventory").stdout
    assert "findings" in hostspread("guard", stack / "plan.json", "--format", "json").json
    hostspread("roll", stack, "--auto-approve", "--ready=true")
    hostspread("audit", "--html", "audit.html")
    assert len(project.servers()) == 4
    assert "db" in (tmp_path / "audit.html").read_text("utf-8")
