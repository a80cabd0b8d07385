"""Heat's types that stand for a value or a configuration, and make nothing in the cloud."""

import email
import string
from collections import Counter
from email.message import Message
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from pathlib import PurePosixPath

import yaml

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.parameters import EMPTY, typed
from hostspread.formats.heat.language.values import Value, serialized
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.resource import HeatResource, Outcome

# The switches of the random provider that each class turns on. The first also takes the class's minimum.
_CLASSES = {
    "lettersdigits": ("lower", "upper", "numeric"),
    "letters": ("lower", "upper"),
    "lowercase": ("lower",),
    "uppercase": ("upper",),
    "digits": ("numeric",),
}
_ALPHABETS = {"hexdigits": string.digits + "ABCDEF", "octdigits": string.octdigits}


def none(heat: HeatResource) -> Outcome:
    heat.plan.left_out[heat.stand_in_id] = heat.path
    return Outcome(heat.stand_in_id, other=lambda *_: None)


def value(heat: HeatResource) -> Outcome:
    type_name = heat.choice("type", EMPTY, "")

    def checked(given: Value) -> Value:
        """Heat holds the value to its type, but gives it back as it was."""
        if type_name in EMPTY:
            typed(type_name, given)
        return given

    heat.read(["value"], checked, required="value" not in heat.values)
    return Outcome(heat.plan.default_name(heat.path), {"value": heat.values.get("value")})


def cloud_config(heat: HeatResource) -> Outcome:
    def dump(data: Value) -> str:
        return yaml.dump(data, Dumper=yaml.CSafeDumper)

    return _stored(heat, "#cloud-config\n" + serialized(heat.mapping("cloud_config"), dump, ""))


def software_config(heat: HeatResource) -> Outcome:
    heat.text("group")  # names the agent that would run a deployment; as user data, the text itself decides
    for key in ("inputs", "outputs", "options"):
        heat.no_effect(key, "only a deployment would use it")
    return _stored(heat, heat.text("config") or "")


def multipart_mime(heat: HeatResource) -> Outcome:
    heat.text("group")
    parts = [part for entry in heat.blocks("parts") for part in _parts(heat, entry)]
    boundary = "=============hostspread=="
    while any(boundary in str(part.get_payload()) for part in parts):
        boundary += "="
    return _stored(heat, MIMEMultipart(boundary=boundary, _subparts=parts).as_string())


def _parts(heat: HeatResource, entry: Properties) -> list[Message]:
    config = entry.text("config") or ""
    config = heat.plan.configs.get(config, config)
    filename, subtype = (entry.known(key, entry.text(key)) for key in ("filename", "subtype"))
    if not f"{filename}{subtype}".isprintable():
        fix = "remove the line break or control character"
        entry.error("filename", "a filename or subtype must be one line", fix)
        return []
    if entry.choice("type", ("text", "multipart"), "text") == "multipart":
        inner = email.message_from_string(config).get_payload()
        if isinstance(inner, list):
            return [part for part in inner if isinstance(part, Message)]
        if config:
            entry.warn("config", "as in Heat, this part is left out: it is not MIME", "set `type: text`")
        return []
    subtype = subtype or PurePosixPath(filename or "").stem or "plain"
    if config.isascii() or not computed.is_computed(config):
        part = MIMEText(config, subtype, "us-ascii" if config.isascii() else "utf-8")
    else:
        part = MIMEText("", subtype, "utf-8")
        part.set_payload(computed.text(f"base64encode({computed.hcl(config)})") + "\n")
    if filename:
        part.add_header("Content-Disposition", "attachment", filename=filename)
    return [part]


def _stored(heat: HeatResource, config: str) -> Outcome:
    heat.plan.configs[heat.stand_in_id] = config
    return heat.outcome(heat.stand_in_id, {"config": config})


def random_string(heat: HeatResource) -> Outcome:
    length = heat.known("length", heat.integer("length", 1, 512)) or 32
    names = [*_CLASSES, *_ALPHABETS]
    classes = [
        (one.choice("class", names, "lettersdigits"), _least(one)) for one in heat.blocks("character_classes")
    ]
    if old_style := heat.choice("sequence", names, ""):
        classes.append((old_style, 1))
    if "character_classes" not in heat.values and not classes:
        classes = [("lettersdigits", 1)]
    alphabets = [(one.required("sequence"), _least(one)) for one in heat.blocks("character_sequences")]
    alphabets += [(_ALPHABETS[name], least) for name, least in classes if name in _ALPHABETS]
    switches = {switch for name, _ in classes for switch in _CLASSES.get(name, ())}
    minimums = Counter(min_special=sum(least for _, least in alphabets))
    for name, least in classes:
        if name in _CLASSES and len(classes) + len(alphabets) > 1:
            minimums[f"min_{_CLASSES[name][0]}"] += least
    if not (switches or alphabets) or minimums.total() > length:
        summary = "no text of this length has the characters that are asked for"
        heat.error("length", summary, "ask for fewer, or for more length")
    if len(alphabets) > 1:
        summary = "the minimums of these sequences hold for all of them together, not for each"
        heat.warn("character_sequences", summary, "use one sequence")
    salt = heat.text("salt")
    made = heat.make(
        "random_password",
        length=length,
        **{switch: switch in switches for switch in ("lower", "upper", "numeric")},
        special=bool(alphabets),
        override_special="".join(alphabet for alphabet, _ in alphabets) or None,
        **{key: least for key, least in minimums.items() if least},
        keepers={"salt": salt} if salt else None,
    )
    secret = computed.text(made.code("result", secret=True))
    return Outcome(secret, {"value": secret})


def _least(entry: Properties) -> int:
    return entry.known("min", entry.integer("min", 1, 512)) or 1
