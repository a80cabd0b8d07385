"""What import-linter cannot see of the packages' bounds."""

import ast
import re

from tools.steps import ROOT

LIBRARY = ROOT / "constructs" / "hostspread"
_FIRST_PART_OF_PATH = re.compile(r"/([a-z][a-z0-9_-]+)(?:[/?]|$)")


def texts(file):
    """Its strings, and the fixed parts of its f-strings."""
    nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def paths(file):
    return {match[1] for text in texts(file) if (match := _FIRST_PART_OF_PATH.match(text))}


def test_only_the_cloud_package_names_the_url_of_an_api():
    own = set((LIBRARY / "cloud").rglob("*.py"))
    known = set().union(*map(paths, own)) - {"etc"}  # a folder, in which clouds.yaml may be
    assert known >= {"servers", "ports", "volumes", "lbaas", "images", "stacks"}
    named = {
        f"{file.relative_to(LIBRARY)}: /{path}"
        for file in set(LIBRARY.rglob("*.py")) - own
        for path in paths(file)
        if path in known or path.startswith("os-")
    }
    assert not named
