"""Programs written against a release must keep working, so names, signatures and flags are pinned.

Lines may be added to the snapshot, with HOSTSPREAD_SNAPSHOT=rewrite. None may change or go.
"""

import argparse
import ast
import inspect
import os
import re
from importlib import import_module
from pathlib import Path

import hostspread
from hostspread.cli.main import COMMANDS
from tools.steps import ROOT

SNAPSHOT = Path(__file__).with_name("surface.txt")
ONLY_RETURNED = ("CheckReport", "Member", "Traffic")  # users never call these constructors


def parameters(name, function):
    """One line for each parameter. Only those that can be given by position have a position to keep."""
    yield f"{name}()"
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name != "self":
            where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"position {position}"
            yield f"{name}({parameter.replace(annotation=parameter.empty)}) {where}"


def attributes(cls):
    """Those of the class, and those that its methods set."""
    stores = [node for node in ast.walk(ast.parse(inspect.getsource(cls))) if isinstance(node, ast.Attribute)]
    own = (node for node in stores if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self")
    return [*vars(cls), *(node.attr for node in own)]


def python_surface():
    for name in hostspread.__all__:
        thing = getattr(hostspread, name)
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
        import_module(f"hostspread.cli.{command}").add_arguments(parser)
        for action in parser._actions:
            for flag in action.option_strings or [action.metavar or action.dest]:
                yield command, flag


def test_the_public_surface_is_as_released():
    lines = sorted([*python_surface(), *(f"hostspread {command} {flag}" for command, flag in flags())])
    if os.environ.get("HOSTSPREAD_SNAPSHOT") == "rewrite":
        SNAPSHOT.write_text("\n".join(lines) + "\n")
    assert lines == SNAPSHOT.read_text().splitlines()


def test_the_manual_names_all_of_it():
    manual = "\n".join(page.read_text("utf-8") for page in ROOT.glob("docs/*.md"))
    words = set(re.findall(r"[\w-]+", manual))
    keywords = re.findall(r"\((\w+)\S*\) keyword", "\n".join(python_surface()))
    long_flags = [flag for _, flag in flags() if flag.startswith("--")]
    assert {*hostspread.__all__, *keywords, *long_flags} - words == set()
