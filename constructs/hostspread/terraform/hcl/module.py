"""Makes the copy of one module safe to plan: nothing in it can reach a cloud, a backend or a program."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from hostspread.files import read_text
from hostspread.terraform.configuration import MAX_SERVERS
from hostspread.terraform.hcl.files import Block, parse
from hostspread.terraform.mirror import replace
from hostspread.terraform.resource_types import FLAVOR

OPENSTACK = "terraform-provider-openstack/openstack"
OURS = "hostspread_"
"""Starts the name of each resource that is added."""
PROBE = f"{OURS}probe_"
LATER = f"terraform_data.{OURS}later"
"""Whatever waits for this is left for an apply, which never comes."""
TOO_MANY = f"{OURS}too_many"

# A mock leaves these lists empty where the provider leaves them unknown, and an index into them would fail.
_FILLED_IN = re.compile(
    r"(\bopenstack_\w+\.[\w-]+(?:\[[^]\n]*\]|\.\d+|\.\*)?)"
    r"\.(?:external_fixed_ip|allocation_pool|attachment|segments|binding|network)\b"
)


def source_files(folder: Path, *, tofu: bool) -> list[Path]:
    endings = (".tf", ".tf.json", *(".tofu", ".tofu.json") * tofu)
    return [
        f for f in sorted(folder.iterdir()) if f.name.endswith(endings) and f.name[0] != "." and f.is_file()
    ]


class Module:
    def __init__(self, folder: Path, *, is_root: bool, tofu: bool) -> None:
        self._folder, self._is_root = folder, is_root
        texts = {path: read_text(path) for path in source_files(folder, tofu=tofu)}
        self.text = "\n".join(texts.values())
        self._files = {
            path: parse(_FILLED_IN.sub(rf"\1[{LATER}.id]", text), path) for path, text in texts.items()
        }
        self._overriding = {
            block
            for path, file in self._files.items()
            if f"_{path.name.partition('.')[0]}".endswith("_override")
            for block in file.blocks
        }
        self.aliases = {
            (block.labels[0], alias.strip('"'))
            for block in self._blocks("provider")
            if (alias := block.get("alias"))
        }
        self.names_a_cloud = any(
            block.labels == ["openstack"] and any(map(block.get, ("region", "cloud", "auth_url")))
            for block in self._blocks("provider")
        )
        self._required = " ".join(block.get("required_providers") for block in self._blocks("terraform"))
        if is_root:
            lists = re.findall(r"configuration_aliases\W+([^]]*)", self._required)
            self.aliases |= set(re.findall(r"([\w-]+)\.([\w-]+)", " ".join(lists)))

    def disarm(self, answered: Collection[str], flavor_sizes: Mapping[str, Mapping[str, int]]) -> None:
        """Only the data sources whose types are `answered` are read. Each gets a probe, which shows it."""
        for block in self._blocks("provider", "import", "check", "removed", *["output"] * self._is_root):
            block.remove()
        for block in self._blocks("terraform"):
            block.drop("backend")
            block.drop("cloud")
        for block in self._blocks("resource", "data", "module"):
            self._bound(block)
            self._inherit_provider(block)
        added: dict[str, Any] = {LATER.partition(".")[2]: {}}
        for block in (each for each in self._blocks("data") if each not in self._overriding):
            kind, name = block.labels
            if kind in answered:
                _add_sizes(block, flavor_sizes if kind == FLAVOR else {})
                repeats = bool(block.get("count") or block.get("for_each"))
                value = f"${{data.{kind}.{name}}}"
                added[f"{PROBE}{len(added)}"] = {
                    "input": {"type": kind, "name": name, "many" if repeats else "one": value}
                }
            else:
                block.put("depends_on", f"[{LATER}]")
        self.add("added", {"resource": {"terraform_data": added}})
        if "openstack_" in self.text and not re.search(r"/openstack\b", self._required):
            self.add(
                "source_override", {"terraform": {"required_providers": {"openstack": {"source": OPENSTACK}}}}
            )
        self._write()
        if self._is_root:
            self._excuse_unused_variables()

    def forget_order(self, answered: Collection[str]) -> None:
        """A look-up that waits for a resource is not read, and neither is one in a module that waits."""
        for block in self._blocks("module", "data"):
            if block.kind == "module" or block.labels[0] in answered:
                block.drop("depends_on")
        self._write()

    def add(self, name: str, content: object) -> None:
        replace(self._folder / f"{OURS}{name}.tf.json", json.dumps(content).encode())

    def _blocks(self, *kinds: str) -> Iterator[Block]:
        return (block for file in self._files.values() for block in file.blocks if block.kind in kinds)

    def _bound(self, block: Block) -> None:
        """Terraform would work for minutes on a huge count."""
        if (count := block.get("count")) and not count.startswith("<<"):
            block.put("count", f'[for n in [({count})] : n > {MAX_SERVERS} ? tonumber("{TOO_MANY}") : n][0]')

    def _inherit_provider(self, block: Block) -> None:
        """A module's own provider would escape the mocks, so its users get the root's."""
        for argument in ("provider", "providers") if self.aliases and not self._is_root else ():
            if source := block.get(argument):
                for name, alias in self.aliases:
                    source = re.sub(rf"\b{name}\.{alias}(?![\w-])", name, source)
                block.put(argument, source)

    def _excuse_unused_variables(self) -> None:
        """Those that held credentials were used only by what has been left out."""
        left = b" ".join(file.edited() for file in self._files.values()).decode()
        used = set(re.findall(r"\bvar\.([\w-]+)", left))
        for block in self._blocks("variable"):
            if block.labels[0] not in used and not block.get("default"):
                block.drop("nullable")
                block.put("default", "null")
        self._write()

    def _write(self) -> None:
        for path, file in self._files.items():
            replace(path, file.edited())


def _add_sizes(flavor: Block, sizes: Mapping[str, Mapping[str, int]]) -> None:
    """As arguments, which Terraform then shows as the flavor's attributes. One that is not found gets 1."""
    if keys := [f"({source})" for source in map(flavor.get, ("flavor_id", "name")) if source]:
        for name, table in sizes.items():
            if table and not flavor.get(name):
                text = json.dumps(table).replace("${", "$${").replace("%{", "%%{")
                flavor.put(name, f'lookup({text}, coalesce({", ".join(keys)}, "-"), 1)')
