"""Takes what the mocks made up out of a plan again. A made-up id becomes a reference to its owner."""

import re
from collections.abc import Iterator
from typing import Any

from hostspread.model.addresses import written_key
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Reference
from hostspread.terraform.hcl.mocks import MADE_UP, MADE_UP_RANGE, WITH_IDS
from hostspread.terraform.hcl.names import PROBE
from hostspread.terraform.json_shapes import Json
from hostspread.terraform.language.values import entries
from hostspread.terraform.references import PlanConfiguration

_ID_ARGUMENTS = "flavor_id", "network_id", "subnet_id", "router_id", "secgroup_id"
_ONLY_THE_CLOUD = Unknown("only the cloud knows it", fix="write the value out, or check a plan")


def _looked_up(plan: Json) -> list[Json]:
    """A change for each data source that a probe shows. A mocked plan leaves them out."""
    return [each for change in plan["resource_changes"] if _is_probe(change) for each in _instances(change)]


def _given(change: Json, blocks: PlanConfiguration) -> Json:
    """The arguments of a data source that its configuration sets."""
    block = blocks.block(change.get("module_address", ""), f"data.{change['type']}.{change['name']}")
    values, written = change["change"]["after"], block.get("expressions") or {}
    found = {key: values[key] for key in written if values.get(key) not in (MADE_UP, None)}
    by_name = found.get("name")  # then the id is made up, even if it is written: as null
    return {key: value for key, value in found.items() if not (by_name and key in _ID_ARGUMENTS)}


def unmocked(plan: Json) -> Json:
    blocks, owners = PlanConfiguration(plan, "the plan"), dict[str, Reference]()
    changes = [each for each in plan["resource_changes"] if not _is_probe(each)]
    for change in changes:
        if change["mode"] == "managed" and change["type"] in WITH_IDS:
            values = change["change"]["after"]
            owners[values["id"]] = _reference(change)
            made_up = [key for key in WITH_IDS[change["type"]] if values.get(key) == MADE_UP]
            values |= dict.fromkeys(["id", *made_up])
    for change in _looked_up(plan):
        values, arguments = change["change"]["after"], _given(change, blocks)
        own = ("id", *(key for key in _ID_ARGUMENTS if key not in arguments))
        owners |= {values[key]: _reference(change) for key in own if values.get(key) not in (None, MADE_UP)}
        changes.append(change | {"change": {"actions": ["read"], "after": arguments}})
    inside = re.compile("|".join(map(re.escape, (MADE_UP, MADE_UP_RANGE, *owners))))

    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: cleaned(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(cleaned, value))
        if isinstance(value, str) and inside.search(value):
            return owners.get(value.strip(), _ONLY_THE_CLOUD)
        return value

    for change in changes:
        change["change"]["after"] = cleaned(change["change"].get("after"))
    return plan | {"resource_changes": changes}


def _is_probe(change: Json) -> bool:
    return bool(change["name"].startswith(PROBE))


def _instances(probe: Json) -> Iterator[Json]:
    shown, module = probe["change"]["after"].get("input") or {}, probe.get("module_address", "")
    instances = {None: shown["one"]} if "one" in shown else shown.get("many") or {}
    for key, values in entries(instances):
        if values and values.get("id"):  # or else it waits for something, and the plan has it as it is
            address = f"{module}.data.{shown['type']}.{shown['name']}{written_key(key)}".removeprefix(".")
            where = {"address": address, "module_address": module, "mode": "data", "index": key}
            yield where | {"type": shown["type"], "name": shown["name"], "change": {"after": values}}


def _reference(change: Json) -> Reference:
    reason = f"the id of {change['address']} is known only after apply"
    return Reference.to(change["address"], change["type"], reason, fix=_ONLY_THE_CLOUD.fix)
