"""The one provider that runs: OpenStack's own, as the user's Terraform installs it. Never the folder's."""

import json
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from hostspread.files import read_text
from hostspread.terraform.binary import Terraform, TerraformError
from hostspread.terraform.boundary import NotRead
from hostspread.terraform.hcl.files import PROVIDER_PAIR, Block, parse
from hostspread.terraform.hcl.tree import own_file
from hostspread.terraform.language.evaluation import constant

OPENSTACK = "terraform-provider-openstack/openstack"
_LOCK = ".terraform.lock.hcl"


class ProviderUse:
    """How one module names the provider. In the copy it is always `openstack`, and the root configures it."""

    def __init__(self, blocks: Sequence[Block], *, is_root: bool) -> None:
        lists = [each for block in blocks for each in block.inner("required_providers")]
        required = {name: source for each in lists for name, source in each.arguments().items()}
        self._names = {"openstack"} | {name for name in required if re.search(r'/openstack"', required[name])}
        self._is_root = is_root
        entries = [constant(required[name]) for name in self._names & required.keys()]
        self.versions = [each["version"] for each in entries if _is_for_the_provider(each)]
        passed = re.findall(r"configuration_aliases\W+([^]]*)", " ".join(required.values()))
        pairs = re.findall(r"([\w-]+)\.([\w-]+)", " ".join(passed))
        self.aliases = {alias for name, alias in pairs if name in self._names}
        own = [block for block in blocks if block.kind == "provider" and block.labels[0] in self._names]
        if is_root:
            self.aliases |= {alias.strip('"') for block in own if (alias := block.get("alias"))}
        clouds = sum(any(map(block.get, ("region", "cloud", "auth_url"))) for block in own)
        self.clouds = min(clouds, 1) if is_root else clouds
        """How many it names that the copy cannot tell apart. The root's aliases can be."""
        self.clouds += 2 * sum(bool(block.get("for_each")) for block in own)

    def requirement(self) -> dict[str, Any]:
        passed = [] if self._is_root else [f"openstack.{alias}" for alias in sorted(self.aliases)]
        return {"required_providers": {"openstack": {"source": OPENSTACK, "configuration_aliases": passed}}}

    def redirect(self, block: Block, *, with_openstack: bool) -> None:
        """A module's own provider would escape the mocks, so its users get the root's."""
        if block.kind != "module":
            if block.labels[0].startswith("openstack_") and (written := block.get("provider")):
                block.put("provider", self._ours(written))
            else:
                block.drop("provider")
        elif with_openstack and (written := block.get("providers")):
            passed = {"openstack": "openstack"}
            for inner, outer in PROVIDER_PAIR.findall(written):
                if outer.partition(".")[0] in self._names:
                    passed[re.sub(r"^[^.]*", "openstack", inner)] = self._ours(outer)
            pairs = ", ".join(f"{inner} = {outer}" for inner, outer in passed.items())
            block.put("providers", f"{{{pairs}}}")
        else:
            block.drop("providers")

    def _ours(self, reference: str) -> str:
        alias = re.search(r"\.([\w-]+)", reference)
        return f"openstack.{alias[1]}" if alias and alias[1] in self.aliases else "openstack"


def install(terraform: Terraform, original: Path, versions: Iterable[str]) -> None:
    """`init` never sees the folder, so it can install nothing else. The folder chooses only the version."""
    (alone := terraform.scratch / "provider").mkdir()
    wanted = ", ".join([*versions, *_locked_versions(original)]) or ">= 0"
    required = {"required_providers": {"openstack": {"source": OPENSTACK, "version": wanted}}}
    (alone / "main.tf.json").write_text(json.dumps({"terraform": required}))
    try:
        evolve(terraform, folder=alone).run("init", "-input=false", "-no-color")
    except TerraformError:
        if not (original / ".terraform/providers").is_dir():
            raise
        reason = f"{Path(terraform.program).name} could not install the OpenStack provider ({wanted})"
        reason += ", and `check` does not run the one in .terraform"
        fix = "let it reach the registry, or name a provider mirror in TF_CLI_CONFIG_FILE; or check a plan"
        raise NotRead(original, reason, fix) from None
    shutil.copy(alone / _LOCK, terraform.folder)


def _is_for_the_provider(entry: object) -> bool:
    """Whether an entry of `required_providers` gives a version, and not that of a fork."""
    if not isinstance(entry, dict) or not isinstance(entry.get("version"), str):
        return False
    return str(entry.get("source")).lower().endswith(OPENSTACK)


def _locked_versions(folder: Path) -> list[str]:
    if not (path := own_file(folder, _LOCK)):
        return []
    own = (each for each in parse(read_text(path), path).blocks if "".join(each.labels).endswith(OPENSTACK))
    return [str(constant(block.get("version"))) for block in own][:1]
