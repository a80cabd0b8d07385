"""Writes the copy of one module. Only what is named here is let in."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from hostspread.terraform.hcl.expressions import Rewriter, StandIn
from hostspread.terraform.hcl.file_access import FileAccess
from hostspread.terraform.hcl.files import Block, quoted
from hostspread.terraform.hcl.limits import bounded
from hostspread.terraform.hcl.names import ALL_OF, LATER, NULLS, OURS, PROBE, UNKNOWN, name_for
from hostspread.terraform.hcl.nulls import null_tests
from hostspread.terraform.hcl.provider import ProviderUse
from hostspread.terraform.hcl.tree import ModuleTree
from hostspread.terraform.language.evaluation import constant
from hostspread.terraform.language.syntax import Unreadable, parse_expression, references
from hostspread.terraform.resource_types import FLAVOR

_REPEATS = "count", "for_each"
_NOT_VALUES = (*_REPEATS, "provider", "depends_on", "lifecycle", "provisioner", "connection", "dynamic")
_PROVIDED = "resource", "data", "ephemeral"


class Module:
    def __init__(
        self, tree: ModuleTree, folder: Path, copy: Path, access: FileAccess, workspace: str | None
    ) -> None:
        self._tree, self._folder, self._copy, self._files = tree, folder, copy, tree.files[folder]
        self._is_root = folder == tree.root
        self.text = "\n".join(file.edited() for file in self._files.values())
        self.provider = ProviderUse(list(self._blocks("terraform", "provider")), is_root=self._is_root)
        kinds = (block.labels[0] for block in self._blocks("resource", "data"))
        self.uses_openstack = any(kind.startswith("openstack_") for kind in kinds)
        self._stand_ins = {
            address: _stand_in(address, _arguments(blocks))
            for address, blocks in self._by_address(*_PROVIDED).items()
            if not self._lets_in(blocks[0])
        }
        self._repeated = {
            address
            for address, blocks in self._by_address("resource", "data").items()
            if self._lets_in(blocks[0]) and any(block.get(name) for block in blocks for name in _REPEATS)
        }
        rewriter = Rewriter(folder, self._stand_ins, self._repeated, access, workspace)
        for block in self._blocks():
            if not self._lets_in(block) and block.kind not in _PROVIDED:
                block.remove()
            elif block.kind in _PROVIDED:
                _drop_programs(block)
        self._files = {path: file.rewritten(rewriter) for path, file in self._files.items()}
        self.withheld = rewriter.withheld

    def write(
        self,
        answered: Collection[str],
        flavor_sizes: Mapping[str, Mapping[str, int]],
        own_locals: Mapping[str, str],
        *,
        with_openstack: bool,
    ) -> None:
        """Only the data sources whose types are `answered` are read."""
        added = {LATER.partition(".")[2]: {}, **self._set_aside(), **self._probe(answered, flavor_sizes)}
        resources = self._by_address("resource").items()
        kept = {address: _arguments(blocks) for address, blocks in resources if self._lets_in(blocks[0])}
        if tests := null_tests(kept):
            added[NULLS] = {"input": tests}
        for block in filter(self._lets_in, self._blocks("resource", "data", "module")):
            for name in filter(block.get, _REPEATS):
                block.put(name, bounded(name, block.arguments()[name]))
            self.provider.redirect(block, with_openstack=with_openstack)
        for block in self._blocks("module"):
            if way := self._tree.local_sources.get((self._folder, block.labels[0])):
                block.put("source", quoted(way))
        for block in self._blocks("variable"):
            if OURS in block.get("validation"):
                block.drop("validation")  # before Terraform 1.9, it can refer only to its variable
        gathered = {name_for(ALL_OF, address): f"${{{address}}}" for address in sorted(self._repeated)}
        content = {
            "resource": {"terraform_data": added},
            "locals": {UNKNOWN.partition(".")[2]: f"${{jsondecode({LATER}.id)}}", **own_locals, **gathered},
            **({"terraform": self.provider.requirement()} if with_openstack else {}),
        }
        if self._is_root:
            self._excuse_unused_variables(json.dumps(added))
        self._write()
        self.add("added", content)

    def written_instances(self) -> int:
        """A block counts as one, unless its `count` is written out."""
        counts = (constant(block.get("count") or "1") for block in self._blocks(*_PROVIDED))
        return sum(count if isinstance(count, int) else 1 for count in counts)

    def forget_order(self, answered: Collection[str]) -> None:
        """A look-up that waits for a resource is not read, and neither is one in a module that waits."""
        for block in self._blocks("module", "data"):
            if block.kind == "module" or block.labels[0] in answered:
                block.drop("depends_on")
        self._write()

    def add(self, name: str, content: object) -> None:
        (self._copy / f"{OURS}{name}.tf.json").write_text(json.dumps(content))

    def _lets_in(self, block: Block) -> bool:
        match block.kind, block.labels:
            case ("resource", ["terraform_data", _]) | ("variable" | "locals" | "module", _):
                return True
            case "resource" | "data", [kind, _]:
                return kind.startswith("openstack_")
        return block.kind == "output" and not self._is_root

    def _blocks(self, *kinds: str) -> Iterator[Block]:
        blocks = (block for file in self._files.values() for block in file.blocks)
        return (block for block in blocks if block.kind in kinds or not kinds)

    def _by_address(self, *kinds: str) -> dict[str, list[Block]]:
        """Each block, and then those that override it."""
        found = defaultdict(list)
        for block in self._blocks(*kinds):
            found[".".join([block.kind, *block.labels]).removeprefix("resource.")].append(block)
        return found

    def _set_aside(self) -> dict[str, Any]:
        """Gives the stand-ins, which keep the number of instances, and what they wait for."""
        bodies = {}
        for address, blocks in self._by_address(*_PROVIDED).items():
            if stand_in := self._stand_ins.get(address):
                given = _arguments(blocks)
                values = {name: f"${{{given[name]}\n}}" for name in stand_in.written}
                body: dict[str, Any] = {"triggers_replace": values, "depends_on": _awaited(given)}
                if repeat := stand_in.repeat:
                    body[repeat] = f"${{{bounded(repeat, given[repeat])}}}"
                bodies[stand_in.name] = body
                for block in blocks:
                    block.remove()
        return bodies

    def _probe(self, answered: Collection[str], sizes: Mapping[str, Mapping[str, int]]) -> dict[str, Any]:
        """Gives a probe for each look-up that is answered, which shows it. The others are put off."""
        probes: dict[str, Any] = {}
        for address, blocks in self._by_address("data").items():
            (kind, name), given = blocks[0].labels, _arguments(blocks)
            if kind in answered:
                _add_sizes(blocks[0], given, sizes if kind == FLAVOR else {})
                shape = "one" if given.keys().isdisjoint(_REPEATS) else "many"
                shown = {"type": kind, "name": name, shape: f"${{{address}}}"}
                probes[f"{PROBE}{len(probes)}"] = {"input": shown}
            elif address not in self._stand_ins:
                blocks[0].put("depends_on", f"[{LATER}]")
        return probes

    def _excuse_unused_variables(self, added: str) -> None:
        """Those that held credentials were used only by what has been left out."""
        left = " ".join([added, *(file.edited() for file in self._files.values())])
        used = set(re.findall(r"\bvar\.([\w-]+)", left))
        for blocks in self._by_address("variable").values():
            if blocks[0].labels[0] not in used and not any(block.get("default") for block in blocks):
                blocks[0].drop("nullable")
                blocks[0].put("default", "null")

    def _write(self) -> None:
        self._copy.mkdir(parents=True, exist_ok=True)
        for path, file in self._files.items():
            (self._copy / path.name).write_text(file.edited(), "utf-8")


def _drop_programs(block: Block) -> None:
    block.drop("provisioner")
    block.drop("connection")
    for lifecycle in block.inner("lifecycle"):
        lifecycle.drop("action_trigger")
        lifecycle.drop("replace_triggered_by")


def _arguments(blocks: list[Block]) -> dict[str, str]:
    return {name: source for block in blocks for name, source in block.arguments().items()}


def _stand_in(address: str, given: Mapping[str, str]) -> StandIn:
    repeat = next((name for name in _REPEATS if name in given), "")
    # An ephemeral block and a write-only argument can take values that no resource may keep.
    kept = [name for name in given if name not in _NOT_VALUES and not name.endswith("_wo")]
    return StandIn(address, repeat, [] if address.startswith("ephemeral.") else kept)


def _awaited(given: Mapping[str, str]) -> list[str]:
    try:
        return [name for name, _ in references(parse_expression(given.get("depends_on", "[]")))]
    except Unreadable:
        return []


def _add_sizes(flavor: Block, given: Mapping[str, str], sizes: Mapping[str, Mapping[str, int]]) -> None:
    """As arguments, which Terraform then shows as the flavor's attributes. One that is not found gets 1."""
    if keys := [f"({given[name]})" for name in ("flavor_id", "name") if name in given]:
        for name, table in sizes.items():
            if table and name not in given:
                text = ", ".join(f"{quoted(key)} = {size}" for key, size in table.items())
                flavor.put(name, f'lookup({{{text}}}, coalesce({", ".join(keys)}, "-"), 1)')
