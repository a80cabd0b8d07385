"""Reads the output of `terraform show -json PLAN`, from Terraform, OpenTofu or Terraform Cloud."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from hostspread.files import read_json
from hostspread.findings import InputError, input_error
from hostspread.placement.topology import Action
from hostspread.terraform.shapes import each, expect, optional

Step = str | int

_HOW = "run `terraform plan -out plan.bin`, then `terraform show -json plan.bin > plan.json`"


@frozen(kw_only=True, eq=False)
class Change:
    """One instance of a resource or data source. A path is attribute names and list indexes."""

    address: str
    module: str
    """The module instance, such as `module.db["east"]`; empty at the root."""
    mode: str
    """`managed` or `data`."""
    type: str
    name: str
    index: Step | None
    actions: tuple[str, ...]
    """Terraform's own words, such as `("no-op",)`, `("update",)` or `("delete", "create")`."""
    before: dict[str, Any]
    after: dict[str, Any]
    """Lacks what is unknown until apply. Empty for a deletion, as `before` is for a creation."""
    reason: str = ""
    """Terraform's `action_reason`, such as `replace_because_tainted`."""
    previous_address: str = ""
    deposed: str = ""
    """Set on an old object that `create_before_destroy` left behind."""
    raw: dict[str, Any]
    """Terraform's `change` object, for `replace_paths`, `importing` and the marks."""

    @property
    def action(self) -> Action:
        if "create" not in self.actions:
            return "delete" if "delete" in self.actions else "keep"
        if "delete" not in self.actions:
            return "create"
        return "replace" if self.actions[0] == "delete" else "replace-creating-first"

    def is_unknown(self, *path: Step) -> bool:
        """Whether the value after the change, or any part of it, is unknown until apply."""
        return _marked(self.raw.get("after_unknown"), path)

    def is_sensitive(self, *path: Step) -> bool:
        """Whether the value, or any part of it, is sensitive before or after. Never print one that is."""
        return any(_marked(self.raw.get(key), path) for key in ("before_sensitive", "after_sensitive"))


@frozen(kw_only=True, eq=False)
class Plan:
    file: str
    changes: tuple[Change, ...]
    """Includes, as `no-op`, the data sources that were read and whatever `-target` left out."""
    drift: tuple[Change, ...]
    """What changed in the cloud since the last apply."""
    raw: dict[str, Any]


def read_plan(path: str | Path) -> Plan:
    try:
        data = read_terraform_json(path)
    except InputError as error:
        if error.findings[0].rule not in ("bad-syntax", "bad-encoding"):
            raise
        # Most often this is the plan as text, or the log that `terraform plan -json` prints.
        raise InputError(evolve(error.findings[0], fix=_HOW)) from None
    return parse_plan(data, str(path))


def read_terraform_json(path: str | Path) -> Any:
    """Like `read_json`, with advice for the binary file that `terraform plan -out` writes."""
    if Path(path).is_file() and zipfile.is_zipfile(path):
        fix = "convert it: `terraform show -json PLAN > plan.json`"
        raise input_error(str(path), "this is a binary plan, not JSON", fix, rule="not-a-plan")
    return read_json(path)


def is_state_or_plan(data: object) -> bool:
    return isinstance(data, dict) and not data.keys().isdisjoint(
        ("format_version", "terraform_version", "resource_changes", "planned_values", "lineage")
    )


def of_known_format(data: Any, file: str) -> dict[str, Any]:
    """A plan or a state. Terraform changes the major version when old readers would misread it."""
    root: dict[str, Any] = expect(data, dict, file)
    if str(root.get("format_version", "1")).partition(".")[0] not in ("0", "1"):
        summary = "its format_version is not one that this release reads"
        raise input_error(file, summary, "upgrade hostspread", rule="not-a-plan")
    return root


def parse_plan(data: Any, file: str) -> Plan:
    root = of_known_format(data, file)
    if "resource_changes" not in root and "planned_values" not in root:
        summary = "this is a state, not a plan" if is_state_or_plan(root) else "this is not a plan"
        raise input_error(file, summary, _HOW, rule="not-a-plan")
    if root.get("errored") is True:
        summary = "planning failed, so this plan is incomplete"
        raise input_error(file, summary, f"correct Terraform's errors, then {_HOW}", rule="not-a-plan")
    top = f"{file}: "
    changes = list(_changes(root, "resource_changes", top))
    listed = {change.address for change in changes if not change.deposed}
    listed |= {change.previous_address for change in changes}
    state = optional(optional(root, "prior_state", dict, top), "values", dict, f"{top}.prior_state")
    place = f"{top}.prior_state.values"
    changes += _untouched(optional(state, "root_module", dict, place), listed, f"{place}.root_module")
    drift = tuple(_changes(root, "resource_drift", top))
    return Plan(file=file, changes=tuple(changes), drift=drift, raw=root)


def _changes(root: dict[str, Any], key: str, top: str) -> Iterator[Change]:
    for number, entry in enumerate(each(root, key, dict, top)):
        place = f"{top}.{key}[{number}]"
        inner = f"{place}.change"
        change = expect(entry.get("change"), dict, inner)
        expect(change.get("actions"), list, f"{inner}.actions")
        yield Change(
            **_identity(entry, place),
            module=optional(entry, "module_address", str, place),
            actions=tuple(each(change, "actions", str, inner)),
            before=optional(change, "before", dict, inner),
            after=optional(change, "after", dict, inner),
            reason=optional(entry, "action_reason", str, place),
            previous_address=optional(entry, "previous_address", str, place),
            deposed=optional(entry, "deposed", str, place),
            raw=change,
        )


def _untouched(module: dict[str, Any], listed: set[str], place: str) -> Iterator[Change]:
    for number, entry in enumerate(each(module, "resources", dict, place)):
        here = f"{place}.resources[{number}]"
        if expect(entry.get("address"), str, f"{here}.address") in listed or entry.get("deposed_key"):
            continue
        values = optional(entry, "values", dict, here)
        yield Change(
            **_identity(entry, here),
            module=optional(module, "address", str, place),
            actions=("no-op",),
            before=values,
            after=values,
            raw={"before_sensitive": entry.get("sensitive_values")},
        )
    for number, child in enumerate(each(module, "child_modules", dict, place)):
        yield from _untouched(child, listed, f"{place}.child_modules[{number}]")


def _identity(entry: dict[str, Any], place: str) -> dict[str, Any]:
    index = entry.get("index")
    if not isinstance(index, int | None):
        expect(index, str, f"{place}.index")
    texts = {key: expect(entry.get(key), str, f"{place}.{key}") for key in ("address", "type", "name")}
    return texts | {"index": index, "mode": optional(entry, "mode", str, place) or "managed"}


def _marked(marks: object, path: tuple[Step, ...]) -> bool:
    """Marks mirror the value's shape, with `true` in place of whatever is marked."""
    if isinstance(marks, list):
        marks = dict(enumerate(marks))
    if not isinstance(marks, dict):
        return marks is True
    if path:
        return _marked(marks.get(path[0]), path[1:])
    return any(_marked(inner, ()) for inner in marks.values())
