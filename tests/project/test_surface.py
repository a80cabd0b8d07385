"""Programs written against a release must keep working, so names, signatures and flags are pinned.

Lines may be added to the snapshot, with HOSTSPREAD_SNAPSHOT=rewrite. None may change or go.
"""

import argparse
import ast
import inspect
import os
import re
from pathlib import Path
from typing import get_args, get_origin

import hostspread
from hostspread.cli.main import COMMANDS, module_of

SNAPSHOT = Path(__file__).with_name("surface.txt")
# Users never call these constructors.
ONLY_RETURNED = (
    *("DeclaredStack", "DeclaredServer", "DeclaredVolume", "DeclaredRule"),
    *("CheckReport", "StackReport", "HostsNeeded", "Survival", "QuotaNeed", "GuardReport", "GuardedPool"),
    *("Outage", "AuditReport", "AuditedServer", "AuditedGroup", "AuditedPool", "Loss", "Member", "Traffic"),
    *("ExistingNetwork", "Secured"),
)
# A default that is a `Volume` prints the fields that came later. Switched off, they change nothing.
LATER_FIELDS = re.compile(r" (attach_at_boot|multiattach|shared|mount)=(False|None),")


def parameters(name, function):
    """One line for each parameter. Only those that can be given by position have a position to keep."""
    yield f"{name}()"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name != "self":
            where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {position}"
            line = f"{name}({parameter.replace(annotation=parameter.empty)}) {where}"
            yield LATER_FIELDS.sub("", line)


def attributes(cls):
    """Those of the class, and those that its methods set."""
    stores = [node for node in ast.walk(ast.parse(inspect.getsource(cls))) if isinstance(node, ast.Attribute)]
    own = (node for node in stores if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self")
    return [*vars(cls), *(node.attr for node in own)]


def python_surface():
    for name in hostspread.__all__:
        thing = getattr(hostspread, name)
        if get_origin(thing):  # a type alias
            yield name
            yield from (f"{name} may be {choice!r}" for choice in get_args(thing) if isinstance(choice, str))
            continue
        if not inspect.isclass(thing):
            yield from parameters(name, thing)
            continue
        if name not in ONLY_RETURNED:
            yield from parameters(name, thing.__init__)
        ours = [base for base in thing.__mro__ if base.__module__.startswith("hostspread")]
        for attribute in {key for base in ours for key in attributes(base) if not key.startswith("_")}:
            member = getattr(thing, attribute, None)
            yield from (
                parameters(f"{name}.{attribute}", member) if callable(member) else [f"{name}.{attribute}"]
            )


def flags():
    for command in COMMANDS:
        parser = argparse.ArgumentParser(add_help=False)
        module_of(command).add_arguments(parser)
        for action in parser._actions:
            for flag in action.option_strings or [action.metavar or action.dest]:
                yield command, flag


def test_the_public_surface_is_as_released():
    lines = sorted([*python_surface(), *(f"hostspread {command} {flag}" for command, flag in flags())])
    if os.environ.get("HOSTSPREAD_SNAPSHOT") == "rewrite":
        SNAPSHOT.write_text("\n".join(lines) + "\n")
    assert lines == SNAPSHOT.read_text().splitlines()
