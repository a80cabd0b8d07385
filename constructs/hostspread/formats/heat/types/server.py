"""Nova's server."""

import base64
import re
from typing import Literal

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import Value, json_text
from hostspread.formats.heat.plan import KINDS, SERVER
from hostspread.formats.heat.properties import text
from hostspread.formats.heat.resource import HeatResource, Outcome
from hostspread.formats.heat.types import attributes, server_networks
from hostspread.formats.heat.types.free_form import scheduler_hints
from hostspread.formats.heat.types.volumes import block_devices

_LONGEST_DEFAULT_NAME = 53
_MOST_ENCODED = 65_535
_READ_BY_CLOUD_INIT = re.compile(
    r"#(cloud-|include|ps1|upstart|part-handler|# *template)|Content-Type:|rem cmd|\{"
)


def server(heat: HeatResource) -> Outcome:
    _report_the_rest(heat)
    image, flavor, zone = heat.text("image"), heat.required("flavor"), heat.text("availability_zone")
    nics, network_arguments = server_networks.networks(heat)
    made = heat.make(
        SERVER,
        name=heat.text("name") or _shortened(heat.plan.default_name(heat.path)),
        **_name_or_id(heat, "flavor", flavor),
        **_name_or_id(heat, "image", image),
        **network_arguments,
        # Nova puts a server that asks for the default zone anywhere, which Terraform would take for drift.
        **{"availability_zone_hints" if zone == "nova" else "availability_zone": zone},
        block_device=block_devices(heat, image),
        key_pair=heat.text("key_name"),
        user_data=_user_data(heat),
        metadata={key: _as_metadata(value) for key, value in heat.mapping("metadata").items()},
        scheduler_hints=scheduler_hints(
            heat,
            lists=("same_host", "different_host", "different_cell", "query"),
            texts=("group", "target_cell", "build_near_host_ip"),
        ),
        config_drive=heat.flag("config_drive"),
        admin_pass=heat.text("admin_pass"),
        personality=_personality(heat),
        tags=heat.texts("tags"),
    )
    server_networks.connect(heat, made, nics)
    if heat.choice("user_data_update_policy", ("REPLACE", "IGNORE", "REBUILD"), "REPLACE") == "IGNORE":
        made.lifecycle.setdefault("ignore_changes", []).append("user_data")
    fields = {
        "name": made.text("name"),
        "tags": made.arguments.get("tags", []),
        "accessIPv4": "",  # Heat never sets these two
        "accessIPv6": "",
        **server_networks.addresses(heat, made, nics),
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


def _report_the_rest(heat: HeatResource) -> None:
    heat.no_effect("flavor_update_policy", "Terraform always resizes", "RESIZE")
    heat.no_effect("image_update_policy", "Terraform always rebuilds", "REBUILD")
    heat.no_effect("user_data_update_policy", "Terraform replaces the server", "REPLACE", "IGNORE")
    for key in ("software_config_transport", "deployment_swift_data"):
        heat.no_effect(key, "it is for Heat's agents")
    heat.no_effect("admin_user", "Heat ignores it too")
    heat.no_effect("reservation_id", "Nova ignores it")
    heat.unsupported("diskConfig", "MANUAL")


def _personality(heat: HeatResource) -> list[Value]:
    return [{"file": file, "content": text(data or "")} for file, data in heat.mapping("personality").items()]


def _shortened(name: str) -> str:
    """Heat keeps the end, which tells servers apart."""
    return name if len(name) <= _LONGEST_DEFAULT_NAME else f"{name[:2]}-{name[3 - _LONGEST_DEFAULT_NAME :]}"


def _name_or_id(heat: HeatResource, kind: Literal["image", "flavor"], given: str | None) -> dict[str, str]:
    if not given:
        return {}
    if (own := heat.plan.made(KINDS[kind], given)) or (kind == "flavor" and given.isdecimal()):
        return {f"{kind}_id": own.id if own else given}
    return {
        f"{kind}_name": heat.plan.answer(kind, given, "if a name"),
        f"{kind}_id": heat.plan.answer(kind, given, "if an id"),
    }


def _as_metadata(value: Value) -> str:
    if isinstance(value, computed.Deferred) and value.like is None:
        return computed.text(f"try(tostring({value.expression}), jsonencode({value.expression}))")
    return value if isinstance(value, str) else json_text(value, sort_keys=False)


def _user_data(heat: HeatResource) -> str | None:
    data = heat.text("user_data") or ""
    data = heat.plan.configs.get(data, data)
    form = heat.choice("user_data_format", ("HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG"), "HEAT_CFNTOOLS")
    if form == "SOFTWARE_CONFIG":
        summary = "the server gets its user data as with RAW, and no settings for Heat's agents"
        heat.warn("user_data_format", summary, "set `user_data_format: RAW`", "user-data-format")
    elif form == "HEAT_CFNTOOLS" and data:
        data = _as_script(heat, data)
    literal = "".join(piece for piece in computed.pieces(data) if not computed.is_computed(piece))
    if (size := len(base64.b64encode(literal.encode(errors="replace")))) > _MOST_ENCODED:
        summary = f"the user data is {size:,} bytes in base64, and Nova takes {_MOST_ENCODED:,}"
        heat.error("user_data", summary, "shorten it")
    return data or None


def _as_script(heat: HeatResource, data: str) -> str:
    """Heat's default wraps user data in helpers of its own, which run it once as a program."""
    if _READ_BY_CLOUD_INIT.match(data):
        summary = "Heat would run this user data as a shell script; here the server's own agent reads it"
        heat.warn("user_data", summary, "set `user_data_format: RAW`", "user-data-format")
        return data
    if re.search(r"\bcfn-(init|signal|hup)\b", data):
        summary = "this script calls Heat's cfn tools, which will find no Heat"
        heat.warn("user_data", summary, "remove the calls", "user-data-format")
    if data.startswith("#!") or computed.is_computed(computed.pieces(data)[0]):
        return data
    return f"#!/bin/sh\n{data}"
