"""The gate as commands meet it: in a configuration, and in a plan. `provider/gate/` writes it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from attrs import frozen

from hostspread.model.consent import VARIABLE
from hostspread.model.gate import GATE, HOME, OWN, RECORD, newest_record
from hostspread.terraform.json_shapes import Json, each, optional
from hostspread.terraform.resource import Resource
from hostspread.terraform.resource_types import SERVER


@frozen(kw_only=True)
class Gate:
    """What a plan shows of the gate. A plan that has none gives the defaults."""

    is_there: bool = False
    refusal: Sequence[str] = ()
    """Its words, if it stopped the plan."""
    consent: str = ""
    is_at_home: bool | None = None
    """Whether the credentials are for the project and region of the last apply, if that is recorded."""
    volumes: Mapping[str, str] = {}
    """The address of each data volume of the last apply, by the name that a consent uses."""
    retained: frozenset[str] = frozenset()
    """The addresses that a Heat template's `deletion_policy` kept at the last apply, besides those."""
    boot_tags: Mapping[object, object] = {}
    """By the id of an adopted server, a list of the tag that it had when it was imported or made."""


def is_own(resource: Resource) -> bool:
    """Whether it is part of the gate, and so neither the user's nor in the cloud."""
    return resource.name.startswith(OWN) and (resource.type == "terraform_data" or not resource.managed)


def refusal_in(plan: Json, place: str) -> list[str]:
    checks = each(plan, "checks", dict, place)
    own = (check for check in checks if optional(check, "address", dict, place).get("name") == GATE)
    instances = (one for check in own for one in each(check, "instances", dict, place))
    problems = (problem for one in instances for problem in each(one, "problems", dict, place))
    return [line.strip() for problem in problems for line in str(problem.get("message")).splitlines()]


def read_gate(plan: Json, own: Sequence[Resource], place: str) -> Gate:
    by_name = {resource.name: resource for resource in own if resource.managed}
    home, record = by_name.get(HOME), by_name.get(RECORD)
    variable = optional(optional(plan, "variables", dict, place), VARIABLE, dict, f"{place}.variables")
    volumes, retained = _protected_by(record) if record else ({}, frozenset())
    return Gate(
        is_there=GATE in by_name,
        refusal=refusal_in(plan, place),
        consent=str(variable.get("value") or ""),
        is_at_home=home.action == "keep" if home and home.before and home.after else None,
        volumes=volumes,
        retained=retained,
        boot_tags={
            each.before.known_text("triggers_replace"): each.before.get("input")
            for each in own
            if each.name.startswith(f"{OWN}boot_")
        },
    )


def _protected_by(record: Resource) -> tuple[dict[str, str], frozenset[str]]:
    with suppress(AttributeError, KeyError, TypeError, ValueError):  # then no consent can name a volume
        if newest := newest_record(record.before.get("input").values()):
            volumes = {name: str(volume["address"]) for name, volume in newest["volumes"].items()}
            return volumes, frozenset(map(str, newest.get("retained", ())))
    return {}, frozenset()


def show_image_names(resources: Sequence[Resource], own: Sequence[Resource]) -> None:
    """A plan gives a server its new image by id alone. Put back the name that its pin was made from."""
    names: dict[object, object] = {}
    for image in own:
        if image.name.startswith(f"{OWN}image_") and not image.is_sensitive("triggers_replace"):
            with suppress(AttributeError, KeyError, TypeError):  # it is deleted, or not known yet
                pins = image.after.get("input").values()
                names |= {pin["id"]: image.after.get("triggers_replace") for pin in pins}
    for server in resources if names else ():
        is_rebuilt = server.type == SERVER and server.is_edited("image_id")
        if is_rebuilt and (name := names.get(server.after.get("image_id"))):
            server.after.values = {**server.after.values, "image_name": name}


def open_for_steps(configuration: Any) -> None:
    """Edit a synthesized stack for a command that judges each step itself.

    The gate then refuses only a plan for the wrong place.
    """
    values = configuration.get("locals") if isinstance(configuration, dict) else None
    if isinstance(values, dict) and f"{OWN}harms" in values:
        values[f"{OWN}harms"] = f"${{local.{OWN}wrong_place}}"


def refused_place(said: str) -> str | None:
    """The rule for Terraform's error, if that is the gate's refusal of a plan for the wrong place."""
    for harm, rule in {"elsewhere": "wrong-project", "copy": "second-copy"}.items():
        if f"{VARIABLE}={harm}:" in said:
            return rule
    return None
