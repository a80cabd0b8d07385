import re
from importlib.util import find_spec

import pytest

from hostspread.provider.bindings import module_of
from tests.support.bindings import on_cdktn
from tools.steps import ROOT

BUILDERS = "provider", "network", "compute", "patterns", "formats"
SERVICES = "blockstorage|compute|containerinfra|dns|identity|images|keymanager|lb|networking"


@pytest.mark.skipif(on_cdktn(), reason="no typed bindings are published for cdktn")
def test_every_kind_that_the_library_builds_has_a_module():
    files = (file for package in BUILDERS for file in ROOT.glob(f"constructs/hostspread/{package}/**/*.py"))
    source = "".join(file.read_text("utf-8") for file in files)
    kinds = set(re.findall(rf'"((?:{SERVICES})_\w+_v\d)"', source))
    assert "lb_l7rule_v2" in kinds
    for kind in kinds - {"lb_flavor_v2"}:  # newer than the bindings, so it is built untyped
        modules = [module_of(kind, data=data) for data in (False, True)]
        assert any(find_spec(f"cdktf_cdktf_provider_openstack.{module}") for module in modules), kind
