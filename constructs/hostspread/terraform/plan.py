"""Reads a plan or a state as `terraform show -json` prints it, or as OpenTofu and Terraform Cloud do."""

import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from attrs import evolve

from hostspread.files import read_json
from hostspread.findings import InputError, input_error, not_known
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.gate import is_own, read_gate, refusal_in, show_image_names
from hostspread.terraform.json_shapes import Json, each, expect, optional
from hostspread.terraform.origins import Origins, Used
from hostspread.terraform.provider_settings import provider_setting
from hostspread.terraform.references import PlanConfiguration
from hostspread.terraform.resource import Resource

_HOW = "run `terraform plan -out plan.bin`, then `terraform show -json plan.bin > plan.json`"
_ACTIONS = frozenset({"no-op", "read", "create", "update", "delete", "forget"})


def read_plan(path: str | Path) -> Deployment:
    try:
        data = read_terraform_json(path)
    except InputError as error:
        if error.findings[0].rule not in ("bad-syntax", "bad-encoding"):
            raise
        # Most often this is the plan as text, or the log that `terraform plan -json` prints.
        raise InputError(evolve(error.findings[0], fix=_HOW)) from None
    return parse_plan(data, str(path))


def read_state(path: str | Path) -> Deployment:
    return parse_state(read_terraform_json(path), str(path))


def read_terraform_json(path: str | Path) -> Any:
    """Like `read_json`, with advice for the binary file that `terraform plan -out` writes."""
    if Path(path).is_file() and zipfile.is_zipfile(path):
        fix = "convert it: `terraform show -json PLAN > plan.json`"
        raise input_error(str(path), "this is a binary plan, not JSON", fix, rule="not-a-plan")
    return read_json(path)


def is_state_or_plan(data: object) -> bool:
    keys = "format_version", "terraform_version", "resource_changes", "planned_values", "lineage"
    return isinstance(data, dict) and any(key in data for key in keys)


def parse_state(data: Any, file: str) -> Deployment:
    """A state is like a plan that changes nothing."""
    root = _of_known_format(data, file)
    if "format_version" not in root or "planned_values" in root:
        fix = "write one with `terraform show -json > state.json`"
        raise input_error(file, "this is not a state as `terraform show -json` prints it", fix)
    return _Reader(root, file, root, f"{file}: ").deployment()


def parse_plan(data: Any, file: str, *, with_uses: bool = False) -> Deployment:
    """`with_uses` has each resource's `uses` read from the configuration, where there is no state."""
    root = _of_known_format(data, file)
    if "resource_changes" not in root and "planned_values" not in root:
        summary = "this is a state, not a plan" if is_state_or_plan(root) else "this is not a plan"
        raise input_error(file, summary, _HOW, rule="not-a-plan")
    # The gate judges last, so a plan that it stopped holds all that it would have done.
    if root.get("errored") is True and not refusal_in(root, f"{file}: "):
        summary = "planning failed, so this plan is incomplete"
        raise input_error(file, summary, f"correct Terraform's errors, then {_HOW}", rule="not-a-plan")
    state = optional(root, "prior_state", dict, f"{file}: ")
    return _Reader(root, file, state, f"{file}: .prior_state").deployment(with_uses=with_uses)


def _of_known_format(data: Any, file: str) -> Json:
    """Terraform changes the major version when old readers would misread it."""
    root: Json = expect(data, dict, file)
    if str(root.get("format_version", "1")).partition(".")[0] not in ("0", "1"):
        summary = "its format_version is not one that this release reads"
        raise input_error(file, summary, "upgrade hostspread", rule="not-a-plan")
    return root


class _Reader:
    def __init__(self, root: Json, file: str, state: Json, place: str) -> None:
        self._root, self._file, self._blocks = root, file, PlanConfiguration(root, file)
        module = optional(optional(state, "values", dict, place), "root_module", dict, f"{place}.values")
        self._recorded = dict(_recorded(module, f"{place}.values.root_module"))
        self._resources: list[Resource] = []
        self._origins = Origins(self._blocks, self._resources, _used(root, f"{file}: "))

    def deployment(self, *, with_uses: bool = False) -> Deployment:
        resources, origins, file = self._resources, self._origins, self._file
        changes = list(self._changes("resource_changes"))
        gates = list(filter(is_own, changes))
        resources += filterfalse(is_own, changes)
        for number, resource in enumerate(resources):
            marks = resource.raw.get("after_unknown")
            resource.after.marks = marks if isinstance(marks, dict) and resource.action != "delete" else {}
            resource.after.origin = partial(origins.of, number)
        show_image_names(resources, gates)
        listed = {each.address for each in changes if not each.deposed}
        listed |= {each.previous_address for each in changes}
        untouched = (self._untouched(*found) for key, found in self._recorded.items() if key not in listed)
        resources += filterfalse(is_own, untouched)
        if with_uses:
            resources[:] = [evolve(one, uses=origins.references.used_by(one)) for one in resources]
        unread = []
        if each(self._root, "deferred_changes", dict, f"{file}: "):
            unread.append(not_known(file, "part of the plan", "it is deferred", "plan again"))
        return Deployment(
            name=Path(file).name,
            planned=True,
            resources=resources,
            dependencies=lambda: origins.references.dependencies(),
            drift=list(self._changes("resource_drift")),
            cloud=provider_setting(self._root, "cloud", or_variable=True),
            region=provider_setting(self._root, "region"),
            changed_outputs=[
                name
                for name, change in optional(self._root, "output_changes", dict, f"{file}: ").items()
                if not isinstance(change, dict) or change.get("actions") != ["no-op"]
            ],
            gate=read_gate(self._root, gates, f"{file}: "),
            unread=unread,
        )

    def _changes(self, key: str) -> Iterator[Resource]:
        for number, entry in enumerate(each(self._root, key, dict, f"{self._file}: ")):
            place = f"{self._file}: .{key}[{number}]"
            module = optional(entry, "module_address", str, place)
            yield self._resource(entry, expect(entry.get("change"), dict, f"{place}.change"), module, place)

    def _untouched(self, entry: Json, module: str, place: str) -> Resource:
        values = optional(entry, "values", dict, place)
        change = {"before": values, "after": values, "before_sensitive": entry.get("sensitive_values")}
        return self._resource(entry, change | {"actions": ["no-op"]}, module, place)

    def _resource(self, entry: Json, change: Json, module: str, place: str) -> Resource:
        address, kind, name = (
            expect(entry.get(key), str, f"{place}.{key}") for key in ("address", "type", "name")
        )
        if not isinstance(index := entry.get("index"), int | None):
            expect(index, str, f"{place}.index")
        inner, managed = f"{place}.change", entry.get("mode") != "data"
        expect(change.get("actions"), list, f"{inner}.actions")
        actions = tuple(each(change, "actions", str, inner))
        if kind.startswith("openstack_") and not (actions and _ACTIONS.issuperset(actions)):
            summary = "its actions are not ones that this release can judge"
            fix = "write the plan again, or upgrade hostspread"
            raise input_error(f"{self._file}: {address}", summary, fix)
        block = self._blocks.block(module, f"{'' if managed else 'data.'}{kind}.{name}")
        recorded, _, recorded_at = self._recorded.get(address, ({}, "", ""))
        return Resource(
            address=address,
            module=module,
            type=kind,
            name=name,
            index=index,
            managed=managed,
            actions=actions,
            before=Attributes(optional(change, "before", dict, inner), f"{self._file}: {address}"),
            after=Attributes(optional(change, "after", dict, inner), f"{self._file}: {address}"),
            provider=str(block.get("provider_config_key")).rpartition(":")[2].partition(".")[2],
            uses=each(recorded, "depends_on", str, recorded_at),
            written=written.keys() if isinstance(written := block.get("expressions"), dict) else None,
            reason=optional(entry, "action_reason", str, place),
            previous_address=optional(entry, "previous_address", str, place),
            deposed=optional(entry, "deposed", str, place),
            raw=change,
        )


def _used(root: Json, place: str) -> Used | None:
    """Terraform works this out through locals and `dynamic` blocks too. Before 1.2, it gives none."""
    if "relevant_attributes" not in root:
        return None
    used: dict[str, set[str]] = defaultdict(set)
    for entry in each(root, "relevant_attributes", dict, place):
        path = optional(entry, "attribute", list, f"{place}.relevant_attributes")
        used[str(entry.get("resource"))].add(str(path[0]) if path else "")
    return dict(used)


def _recorded(module: Json, place: str) -> Iterator[tuple[str, tuple[Json, str, str]]]:
    """The address of each resource of a state, with its entry, its module and its place."""
    address = optional(module, "address", str, place)
    for number, entry in enumerate(each(module, "resources", dict, place)):
        here = f"{place}.resources[{number}]"
        if not entry.get("deposed_key"):
            yield expect(entry.get("address"), str, f"{here}.address"), (entry, address, here)
    for number, child in enumerate(each(module, "child_modules", dict, place)):
        yield from _recorded(child, f"{place}.child_modules[{number}]")
