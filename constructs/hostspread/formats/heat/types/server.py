"""Nova's server."""

from collections.abc import Sequence
from typing import Literal

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import Value, json_text
from hostspread.formats.heat.plan import KINDS, SERVER
from hostspread.formats.heat.properties import Properties, text
from hostspread.formats.heat.request import Outcome, Request
from hostspread.formats.heat.types import attributes, server_addresses
from hostspread.formats.heat.types.configs import user_data
from hostspread.formats.heat.types.neutron import NO_ARGUMENT
from hostspread.formats.heat.types.server_disks import block_devices
from hostspread.formats.heat.types.server_networks import connect, networks

_LONGEST_DEFAULT_NAME = 53


def server(heat: Request) -> Outcome:
    p = heat.properties
    _report_the_rest(p)
    image, flavor, zone = p.text("image"), p.required("flavor"), p.text("availability_zone")
    nics, network_arguments = networks(heat)
    made = heat.make(
        SERVER,
        name=p.text("name") or _shortened(heat.default_name),
        **_name_or_id(heat, "flavor", flavor),
        **_name_or_id(heat, "image", image),
        **network_arguments,
        # Nova puts a server that asks for the default zone anywhere, which Terraform would take for drift.
        **{"availability_zone_hints" if zone == "nova" else "availability_zone": zone},
        block_device=block_devices(heat, image),
        key_pair=p.text("key_name"),
        user_data=user_data(heat),
        metadata={key: as_metadata(value) for key, value in p.mapping("metadata").items()},
        scheduler_hints=scheduler_hints(
            p,
            lists=("same_host", "different_host", "different_cell", "query"),
            texts=("group", "target_cell", "build_near_host_ip"),
        ),
        config_drive=p.flag("config_drive"),
        admin_pass=p.text("admin_pass"),
        personality=[
            {"file": file, "content": text(data or "")} for file, data in p.mapping("personality").items()
        ],
        tags=p.texts("tags"),
    )
    connect(heat, made, nics)
    if p.choice("user_data_update_policy", ("REPLACE", "IGNORE", "REBUILD"), "REPLACE") == "IGNORE":
        made.lifecycle.setdefault("ignore_changes", []).append("user_data")
    fields = {
        "name": made.text("name"),
        "tags": made.arguments.get("tags", []),
        "accessIPv4": "",  # Heat never sets these two
        "accessIPv6": "",
        **server_addresses.attributes(heat, made, nics),
    }
    return heat.outcome(
        made.id,
        fields,
        networks=None,
        first_address=None,
        **attributes.texts(made, "created", "updated"),
        key_name=made.arguments.get("key_pair"),
        metadata=made.arguments.get("metadata", {}),
        **{"OS-EXT-AZ:availability_zone": made.text("availability_zone")},
    )


def _report_the_rest(p: Properties) -> None:
    p.no_effect("flavor_update_policy", "Terraform always resizes", "RESIZE")
    p.no_effect("image_update_policy", "Terraform always rebuilds", "REBUILD")
    p.no_effect("user_data_update_policy", "Terraform replaces the server", "REPLACE", "IGNORE")
    for key in ("software_config_transport", "deployment_swift_data"):
        p.no_effect(key, "it is for Heat's agents")
    p.no_effect("admin_user", "Heat ignores it too")
    p.no_effect("reservation_id", "Nova ignores it")
    p.unsupported("diskConfig", NO_ARGUMENT, "MANUAL")


def _shortened(name: str) -> str:
    """Heat keeps the end, which tells servers apart."""
    return name if len(name) <= _LONGEST_DEFAULT_NAME else f"{name[:2]}-{name[3 - _LONGEST_DEFAULT_NAME :]}"


def _name_or_id(heat: Request, kind: Literal["image", "flavor"], given: str | None) -> dict[str, str]:
    if not given:
        return {}
    if (own := heat.plan.made(KINDS[kind], given)) or (kind == "flavor" and given.isdecimal()):
        return {f"{kind}_id": own.id if own else given}
    return {
        f"{kind}_name": heat.plan.answer(kind, given, "if a name"),
        f"{kind}_id": heat.plan.answer(kind, given, "if an id"),
    }


def as_metadata(value: Value) -> str:
    if isinstance(value, computed.Deferred) and value.like is None:
        return computed.text(f"try(tostring({value.expression}), jsonencode({value.expression}))")
    return value if isinstance(value, str) else json_text(value, sort_keys=False)


def scheduler_hints(p: Properties, *, lists: Sequence[str], texts: Sequence[str]) -> dict[str, Value]:
    """Hints that the provider does not know by name are passed on as text."""
    given = p.mapping("scheduler_hints")
    listed = {
        key: [value] if key in lists and isinstance(value, str) else value for key, value in given.items()
    }
    hints = p.within(listed, p.place("scheduler_hints"))
    known = {key: hints.texts(key) for key in lists} | {key: hints.text(key) for key in texts}
    others = {key: value for key in given if key not in known and (value := hints.text(key))}
    return {key: value for key, value in (known | {"additional_properties": others}).items() if value}
