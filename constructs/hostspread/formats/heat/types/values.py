"""Heat's types that stand for a value, and make nothing in the cloud."""

import string
from collections import Counter

from hostspread.formats.heat.language import computed
from hostspread.formats.heat.language.parameters import EMPTY, typed
from hostspread.formats.heat.language.values import Value
from hostspread.formats.heat.properties import Properties
from hostspread.formats.heat.request import Outcome, Request

# The switches of the random provider that each class turns on. The first also takes the class's minimum.
_CLASSES = {
    "lettersdigits": ("lower", "upper", "numeric"),
    "letters": ("lower", "upper"),
    "lowercase": ("lower",),
    "uppercase": ("upper",),
    "digits": ("numeric",),
}
_ALPHABETS = {"hexdigits": string.digits + "ABCDEF", "octdigits": string.octdigits}


def none(heat: Request) -> Outcome:
    heat.plan.left_out[heat.stand_in_id] = heat.path
    return Outcome(heat.stand_in_id, other=lambda *_: None)


def value(heat: Request) -> Outcome:
    p = heat.properties
    type_name = p.choice("type", EMPTY, "")

    def checked(given: Value) -> Value:
        """Heat holds the value to its type, but gives it back as it was."""
        if type_name in EMPTY:
            typed(type_name, given)
        return given

    p.read(["value"], checked, required="value" not in p.values)
    return Outcome(heat.default_name, {"value": p.values.get("value")})


def random_string(heat: Request) -> Outcome:
    p = heat.properties
    length = p.known("length", p.integer("length", 1, 512)) or 32
    names = [*_CLASSES, *_ALPHABETS]
    classes = [
        (one.choice("class", names, "lettersdigits"), _least(one)) for one in p.blocks("character_classes")
    ]
    if old_style := p.choice("sequence", names, ""):
        classes.append((old_style, 1))
    if "character_classes" not in p.values and not classes:
        classes = [("lettersdigits", 1)]
    alphabets = [(one.required("sequence"), _least(one)) for one in p.blocks("character_sequences")]
    alphabets += [(_ALPHABETS[name], least) for name, least in classes if name in _ALPHABETS]
    switches = {switch for name, _ in classes for switch in _CLASSES.get(name, ())}
    minimums = Counter(min_special=sum(least for _, least in alphabets))
    for name, least in classes:
        if name in _CLASSES and len(classes) + len(alphabets) > 1:
            minimums[f"min_{_CLASSES[name][0]}"] += least
    if not (switches or alphabets) or minimums.total() > length:
        p.error(
            "length",
            "no text of this length has the characters that are asked for",
            "ask for fewer, or for more length",
        )
    if len(alphabets) > 1:
        summary = "the minimums of these sequences hold for all of them together, not for each"
        p.warn("character_sequences", summary, "use one sequence")
    salt = p.text("salt")
    made = heat.make(
        "random_password",
        length=length,
        **{switch: switch in switches for switch in ("lower", "upper", "numeric")},
        special=bool(alphabets),
        override_special="".join(alphabet for alphabet, _ in alphabets) or None,
        **+minimums,
        keepers=salt and {"salt": salt},
    )
    secret = computed.text(made.code("result", secret=True))
    return Outcome(secret, {"value": secret})


def _least(entry: Properties) -> int:
    return entry.known("min", entry.integer("min", 1, 512)) or 1
