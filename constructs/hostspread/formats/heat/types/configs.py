"""User data, and the configurations that Heat stores for it."""

import base64
import email
import re
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from pathlib import PurePosixPath

import yaml

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.values import Value, serialized
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.request import Outcome, Request

_MOST_ENCODED = 65_535
_READ_BY_CLOUD_INIT = re.compile(
    r"#(cloud-|include|ps1|upstart|part-handler|# *template)|Content-Type:|rem cmd|\{"
)


def cloud_config(heat: Request) -> Outcome:
    def dump(data: Value) -> str:
        return yaml.dump(data, Dumper=yaml.CSafeDumper)

    return _stored(heat, "#cloud-config\n" + serialized(heat.properties.mapping("cloud_config"), dump, ""))


def software_config(heat: Request) -> Outcome:
    p = heat.properties
    p.text("group")  # names the agent that would run a deployment; as user data, the text itself decides
    for key in ("inputs", "outputs", "options"):
        p.no_effect(key, "only a deployment would use it")
    return _stored(heat, p.text("config") or "")


def multipart_mime(heat: Request) -> Outcome:
    heat.properties.text("group")
    parts = [part for entry in heat.properties.blocks("parts") for part in _parts(heat, entry)]
    boundary = "=============hostspread=="
    while any(boundary in str(part.get_payload()) for part in parts):
        boundary += "="
    return _stored(heat, MIMEMultipart(boundary=boundary, _subparts=parts).as_string())


def _parts(heat: Request, entry: Properties) -> list[Message]:
    config = entry.text("config") or ""
    config = heat.plan.configs.get(config, config)
    filename, subtype = (entry.known(key, entry.text(key)) for key in ("filename", "subtype"))
    if not f"{filename}{subtype}".isprintable():
        entry.error(
            "filename", "a filename or subtype must be one line", "remove the line break or control character"
        )
        return []
    if entry.choice("type", ("text", "multipart"), "text") == "multipart":
        inner = email.message_from_string(config).get_payload()
        if not isinstance(inner, list) and config:
            entry.warn("config", "as in Heat, this part is left out: it is not MIME", "set `type: text`")
        return [part for part in inner if isinstance(part, Message)] if isinstance(inner, list) else []
    subtype = subtype or (filename and PurePosixPath(filename).stem) or "plain"
    part = MIMEText(
        "" if computed.is_computed(config) and not config.isascii() else config,
        subtype,
        "us-ascii" if config.isascii() else "utf-8",
    )
    if computed.is_computed(config) and not config.isascii():
        part.set_payload(computed.text(f"base64encode({computed.hcl(config)})") + "\n")
    if filename:
        part.add_header("Content-Disposition", "attachment", filename=filename)
    return [part]


def _stored(heat: Request, config: str) -> Outcome:
    heat.plan.configs[heat.stand_in_id] = config
    return heat.outcome(heat.stand_in_id, {"config": config})


def user_data(heat: Request) -> str | None:
    p = heat.properties
    data = p.text("user_data") or ""
    data = heat.plan.configs.get(data, data)
    form = p.choice("user_data_format", ("HEAT_CFNTOOLS", "RAW", "SOFTWARE_CONFIG"), "HEAT_CFNTOOLS")
    if form == "SOFTWARE_CONFIG":
        summary = "the server gets its user data as with RAW, and no settings for Heat's agents"
        p.warn("user_data_format", summary, "set `user_data_format: RAW`", "user-data-format")
    elif form == "HEAT_CFNTOOLS" and data:
        data = _as_script(p, data)
    literal = "".join(piece for piece in computed.pieces(data) if not computed.is_computed(piece))
    if (size := len(base64.b64encode(literal.encode(errors="replace")))) > _MOST_ENCODED:
        p.error(
            "user_data",
            f"the user data is {size:,} bytes in base64, and Nova takes {_MOST_ENCODED:,}",
            "shorten it",
        )
    return data or None


def _as_script(p: Properties, data: str) -> str:
    """Heat's default wraps user data in helpers of its own, which run it once as a program."""
    fix = "set `user_data_format: RAW`"
    if _READ_BY_CLOUD_INIT.match(data):
        summary = "Heat would run this user data as a shell script; here the server's own agent reads it"
        p.warn("user_data", summary, fix, "user-data-format")
    elif re.search(r"\bcfn-(init|signal|hup)\b", data):
        p.warn(
            "user_data",
            "this script calls Heat's cfn tools, which will find no Heat",
            "remove the calls",
            "user-data-format",
        )
    is_plain = not (
        data.startswith("#!")
        or _READ_BY_CLOUD_INIT.match(data)
        or computed.is_computed(computed.pieces(data)[0])
    )
    return f"#!/bin/sh\n{data}" if is_plain else data
