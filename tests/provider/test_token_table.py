"""Every argument takes a token, or refuses it at the call. The table is made from the signatures."""

import base64
import gzip
import inspect
import re
import warnings

import cdktf
import pytest
from cdktf import Token

import hostspread
from hostspread import InputError, OpenStackStack
from tests.provider.calls import BESIDE, CALLS, ENTRIES, Program

pytestmark = pytest.mark.slow

TOKENS = {
    "text": lambda variable: variable.string_value,
    "number": lambda variable: variable.number_value,
    "number in text": lambda variable: f"1-{variable.number_value}-2",
    "flag": lambda variable: variable.boolean_value,
    "list": lambda variable: variable.list_value,
    "map": lambda variable: Token.as_string_map(variable.value),
    "variable": lambda variable: variable,
}
SPOILED = {
    "cut": lambda variable: variable.string_value[:-3],
    "base64": lambda variable: base64.b64encode(variable.string_value.encode()).decode(),
    "gzip": lambda variable: gzip.compress(variable.string_value.encode()),
    "repr": lambda variable: f"{variable.value}",
    "list in text": lambda variable: f"{variable.list_value}",
}
TRACES = re.compile(r"TfToken|e\+2[89]\d|jsii")

NEEDED_NOW = {
    *("id", "old", "new", "founders", "retired", "files", "file", "template", "environments", "root"),
    *("protocol.name", "NodeGroup.unsecured_networks", "TerraformCloud.*", "DeckhouseCluster.parameters"),
    *("adopt.*", "Image.disk_format", "Volume.mount", "from_snapshot", "from_backup", "UpdatePolicy.*"),
}
"""Text that takes no token, as `argument`, `Owner.argument` or `Owner.*`."""

BUILD_NOTHING = {"ExistingNetwork", "Member", "Secured", "Traffic", "all_traffic"}
BUILDERS = "provider", "network", "compute", "balancing", "dns", "patterns", "formats"


def public_builders():
    things = [getattr(hostspread, name) for name in hostspread.__all__]
    for thing in things:
        if not (inspect.isclass(thing) or inspect.isfunction(thing)):
            continue
        own = inspect.getmembers(thing, lambda one: inspect.isclass(one) or inspect.isfunction(one))
        for one in (thing, *(one for name, one in own if not name.startswith("_"))):
            is_builder = one.__module__.startswith(tuple(f"hostspread.{room}" for room in BUILDERS))
            if is_builder and one.__name__ not in BUILD_NOTHING and arguments_of(one):
                yield one


def arguments_of(thing):
    parameters = inspect.signature(thing.__init__ if inspect.isclass(thing) else thing).parameters
    return {name: one for name, one in parameters.items() if name not in ("self", "scope")}


def places(thing, name):
    """The argument itself, and each place within it that its type shows."""
    hint = str(arguments_of(thing)[name].annotation)
    found = {"whole": lambda value: value}
    if (thing, name) in ENTRIES:
        return found | {"entry": ENTRIES[thing, name]}
    if "Sequence[" in hint:
        found["entry"] = lambda value: [value]
    if "Mapping[" in hint:
        found["value"] = lambda value: {"x-0": value}
    if "Callable[" in hint:
        found["result"] = lambda value: lambda member: value
    return found


def takes_text(thing, name):
    owner = thing.__qualname__
    hint = re.sub(r"Mapping\[str,", "", str(arguments_of(thing)[name].annotation))
    return re.search(r"\bstr\b", hint) and not {name, f"{owner}.{name}", f"{owner}.*"} & NEEDED_NOW


def outcome(folder, thing, name, place, kind):
    """`taken`, `refused`, or else what went wrong."""
    program = Program(folder)
    value = place((TOKENS | SPOILED)[kind](program.variable))
    try:
        with warnings.catch_warnings(action="ignore"):
            made = CALLS[thing](program, **{name: value}, **BESIDE.get(name, {}))
    except InputError as refusal:
        shows_marker = kind in TOKENS and TRACES.search(str(refusal))
        return f"its refusal shows CDKTF's marker: {refusal}" if shows_marker else "refused"
    except Exception as error:
        return f"raw error at the call: {error!r:.200}"
    if kind in SPOILED:
        return "it was accepted"
    try:
        text = cdktf.Testing.synth(made if isinstance(made, OpenStackStack) else program.stack)
    except Exception as error:
        return f"raw error at synthesis: {error!r:.200}"
    if trace := TRACES.search(text):
        return f"{trace[0]} is in the JSON"
    return "taken" if "var.given" in text else "it was accepted, and dropped"


def test_every_public_name_that_builds_is_in_the_table():
    missing = {thing.__qualname__ for thing in public_builders() if thing not in CALLS}
    assert not missing, "add a way to call each of these to CALLS, in tests/provider/calls.py"


@pytest.mark.parametrize(
    "kinds", [["text", "repr"], pytest.param([*TOKENS, *SPOILED], marks=pytest.mark.long)], ids=["two", "all"]
)
@pytest.mark.parametrize("thing", CALLS, ids=lambda thing: thing.__qualname__)
def test_each_argument_takes_a_token_or_refuses_it_at_the_call(thing, kinds, tmp_path):
    with warnings.catch_warnings(action="ignore"):
        CALLS[thing](Program(tmp_path))  # so a refusal below is for the token
    faults = []
    for name in arguments_of(thing):
        found = {
            (where, kind): outcome(tmp_path, thing, name, place, kind)
            for where, place in places(thing, name).items()
            for kind in kinds
        }
        faults += [f"{name}, {key}: {one}" for key, one in found.items() if one not in ("taken", "refused")]
        if takes_text(thing, name) and not any(found[key] == "taken" for key in found if key[1] == "text"):
            faults.append(f"{name} takes text, but no token: mend it, or add it to BESIDE or NEEDED_NOW")
    assert not faults, "\n".join(faults)
