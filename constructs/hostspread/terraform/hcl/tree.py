"""Finds the modules that a folder names, and reads their files. Nothing is downloaded."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import frozen

from hostspread.files import read_json, read_text
from hostspread.findings import input_error
from hostspread.terraform.boundary import Boundary, NotRead, real_path
from hostspread.terraform.hcl.files import Block, File, parse
from hostspread.terraform.hcl.limits import MAX_CALLS
from hostspread.terraform.hcl.names import OURS
from hostspread.terraform.json_shapes import each, expect
from hostspread.terraform.language.evaluation import constant
from hostspread.terraform.sources import LABELS, in_order_of_loading, require_block_kind

GET_THEM = "run `terraform get` in the folder first"
_LOCAL = re.compile(r"(?:file::)?(?:file://)?((?:\.\.?)?[/\\][^\0]*)")


@frozen
class Call:
    """A module, as Terraform's own list of them has it."""

    key: str
    folder: Path
    source: str = ""
    version: str = ""


class ModuleTree:
    def __init__(self, root: Path, *, tofu: bool) -> None:
        self.root, self._tofu = real_path(root), tofu
        self.boundary = Boundary.around(root)
        self.files: dict[Path, dict[Path, File]] = {}
        """By each module's folder, the root first. Files that override others come last."""
        self.local_sources: dict[tuple[Path, str], str] = {}
        """By the folder and the name of a call, the way from there to its module."""
        named = os.getenv("TF_DATA_DIR")
        self.data = real_path(self.root / named) if named else self.root / ".terraform"
        self._fetched = self._manifest()
        while True:  # a file may be a link into a module that is found later
            known = self.boundary
            self.files.clear()
            self.calls = list(self._walk())
            if self.boundary == known:
                break
        self.boundary.require(path for folder in self.files for path in self._sources(folder))

    def _walk(self) -> Iterator[Call]:
        pending = [Call("", self.root)]
        for call in pending:
            if len(pending) > MAX_CALLS:
                summary = f"the folder has more than {MAX_CALLS:,} calls of modules, or a module calls itself"
                raise input_error(str(call.folder), summary, "check each `source`", rule="too-large")
            if call.folder not in self.files:
                self._read(call.folder)
            yield call
            blocks = (block for file in self.files[call.folder].values() for block in file.blocks)
            modules = (block for block in blocks if block.kind == "module" and block.get("source"))
            sources = {block.labels[0]: constant(block.get("source")) for block in modules}
            pending += (self._call(call, name, source) for name, source in sources.items())

    def _read(self, folder: Path) -> None:
        if paths := self._sources(folder):  # a folder with none is no module, and stays closed
            self.boundary = Boundary(self.boundary.folders | {folder})
        self.files[folder] = {
            path: parse(read_text(path), path) for path in paths if self.boundary.holds(path)
        }
        for path, file in self.files[folder].items():
            if OURS in path.name + file.edited():
                raise input_error(str(path), f"names with `{OURS}` are kept for `check`", "choose another")
            for block in file.blocks:
                _check_heading(block, path)

    def _sources(self, folder: Path) -> list[Path]:
        ending = r"\.(tf|tofu)(\.json)?" if self._tofu else r"\.tf(\.json)?"
        paths = {path for path in folder.glob("[!.]*") if re.fullmatch(f".*{ending}", path.name, re.DOTALL)}
        paths = {path for path in paths if path.is_symlink() or path.is_file()}
        for_tofu = (path for path in paths if path.name.endswith((".tofu", ".tofu.json")))
        shadowed = {path.with_name(re.sub(r"\.tofu(\.json)?$", r".tf\1", path.name)) for path in for_tofu}
        return in_order_of_loading(paths - shadowed)

    def _call(self, parent: Call, name: str, source: object) -> Call:
        key, place = f"{parent.key}.{name}".removeprefix("."), f"{parent.folder}: module.{name}"
        if not isinstance(source, str):
            raise NotRead(place, "its `source` is not plain text", "write the source out, or check a plan")
        if local := _LOCAL.fullmatch(source):
            folder = real_path(parent.folder / local[1].replace("\\", "/"))
            if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
                raise input_error(place, f"there is no folder {source}", "correct its `source`")
            way = os.path.relpath(folder, parent.folder)
            if not way.startswith("../"):  # without a leading dot and slash, it would name a registry
                way = "../" if way == ".." else f"./{way}"
            self.local_sources[parent.folder, name] = way
            return Call(key, folder, way)
        entry = self._fetched.get(key, {})
        folder = real_path(self.root / str(entry.get("Dir")).replace("\0", ""))
        if not entry or not folder.is_relative_to(self.data / "modules") or not folder.is_dir():
            raise NotRead(place, "it is not in .terraform/modules, and `check` downloads no module", GET_THEM)
        return Call(key, folder, str(entry.get("Source")), str(entry.get("Version", "")))

    def _manifest(self) -> dict[str, dict[str, Any]]:
        if not (path := own_file(self.data, "modules/modules.json")):
            return {}
        listed = each(expect(read_json(path), dict, str(path)), "Modules", dict, str(path))
        return {str(entry.get("Key")): entry for entry in listed}


def own_file(root: Path, name: str) -> Path | None:
    """One of the hidden files that Terraform keeps in a folder, unless a link leads to it."""
    path = root / name
    return path if real_path(path) == path and path.is_file() else None


def _check_heading(block: Block, path: Path) -> None:
    require_block_kind(block.kind, str(path))
    named = all(re.fullmatch(r"[^\W\d][\w-]*", label) for label in block.labels)
    if len(block.labels) != LABELS[block.kind] or not named:
        summary = f"a `{block.kind}` block has a wrong name, or the wrong number of names"
        fix = f"give it {LABELS[block.kind]}, of letters, digits, `_` and `-`"
        raise input_error(str(path), summary, fix, rule="bad-syntax")
