"""The bundled stacks as JSON: valid, repeatable, self-contained, and stable between releases."""

import json
import re
import shutil
import sys

import pytest

from hostspread import InputError
from tests.stacks.bundled import NAMES, bundled
from tests.support.commands import copy_app, run
from tests.support.terraform import BINARIES
from tools.steps import ROOT, TOOLS


@pytest.mark.slow
@pytest.mark.parametrize("binary", BINARIES)
@pytest.mark.parametrize("name", NAMES)
def test_every_stack_validates(tmp_path, name, binary):
    bundled(tmp_path, name).terraform(binary).validate()


@pytest.mark.slow
@pytest.mark.parametrize("binary", BINARIES)
def test_the_cloud_block_validates(tmp_path, binary):
    settings = {"organization": "acme", "hostname": "tfe.example.com"}
    folder = bundled(tmp_path, "database", terraform_cloud=settings).folder
    run(TOOLS / "bin" / binary, "init", "-backend=false", cwd=folder)
    run(TOOLS / "bin" / binary, "validate", cwd=folder)


@pytest.mark.slow
def test_synthesis_gives_the_same_bytes_with_no_credentials(tmp_path):
    def synthesized(seed):
        run(sys.executable, ROOT / "main.py", cwd=copy_app(tmp_path), env={"PYTHONHASHSEED": seed})
        return {path: path.read_bytes() for path in tmp_path.glob("cdktf.out/**/*.json")}

    first = synthesized("1")
    assert len(first) == len(NAMES) + 1  # and the manifest
    assert synthesized("2") == first


@pytest.mark.slow
def test_synthesis_needs_no_network(tmp_path):
    cut_off = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or run(*cut_off, "true", status=None).status:
        pytest.skip("needs Linux's network namespaces")
    # In a user namespace, root's folders seem to be a stranger's, and jsii refuses a cache below them.
    uncached = {"JSII_RUNTIME_PACKAGE_CACHE": "disabled"}
    run(*cut_off, sys.executable, ROOT / "main.py", cwd=copy_app(tmp_path), env=uncached)
    assert {path.parent.name for path in tmp_path.glob("cdktf.out/stacks/*/cdk.tf.json")} == set(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_a_stack_for_terraform_cloud_is_one_file_with_nothing_local(tmp_path, name):
    stack = bundled(tmp_path, name, terraform_cloud={"organization": "acme"})
    assert stack.json["terraform"]["cloud"] == {"organization": "acme", "workspaces": {"name": name}}
    assert [path.name for path in stack.folder.iterdir()] == ["cdk.tf.json"]
    assert not re.search(r'"/\w|file\(|password|token|remote_state', json.dumps(stack.json))


def test_the_region_setting_reaches_the_provider(tmp_path):
    assert bundled(tmp_path, "database", region="RegionTwo").json["provider"]["openstack"] == [
        {"region": "RegionTwo"}
    ]


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("database", {"replica": 3}, "did you mean 'replicas'"),
        ("database", {"replicas": "many"}, "cdktf.json:"),
        ("database", {"zones": ["az1", "az4"]}, "storage_zone for volume 'data' in zone az4"),
        ("staging", {"topology": "databse"}, "did you mean 'database'"),
        ("multi-site", {"lost_site": "az3"}, "lost_site is 'az3'"),
        ("dedicated-hosts", {"gpu_hosts": ["az1-host1"]}, "az1-host1 is listed twice"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, name, settings, expected):
    with pytest.raises(InputError, match=re.escape(expected)):
        bundled(tmp_path, name, **settings)


@pytest.mark.slow
def test_a_bad_setting_ends_the_app_without_a_traceback(tmp_path):
    result = run(sys.executable, ROOT / "main.py", cwd=copy_app(tmp_path, {"stacks": {"x": {}}}), status=2)
    assert "unknown topology 'x'" in result.stderr and "Traceback" not in result.stderr
