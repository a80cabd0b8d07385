"""The files that a template names. They are read from below a root folder, and never from a URL."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from attrs import evolve

from hostspread.files import Node, Problems, contradictions, read_document, read_text
from hostspread.formats.inputs import refuse_stray_tokens

from .template import Template

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")


def is_file(type_name: str) -> bool:
    """Whether a resource's type is a nested template, and not the name of a type."""
    return type_name.endswith((".yaml", ".yml", ".template", ".json", ".hot")) or bool(_URL.match(type_name))


def default_root(file: Path) -> Path:
    """The checkout that holds a file, or else the wider of its folder's parent and the working folder.

    A root that would take in the whole of the user's home, or of the disk, is passed over.
    """
    folder = file.resolve().parent
    home = Path(os.path.realpath(os.path.expanduser("~")))  # noqa: PTH111 - Path.home() can raise
    narrow = [above for above in (folder, *folder.parents) if not home.is_relative_to(above)]
    checkouts = [above for above in narrow if os.path.lexists(above / ".git")]
    nearby = [above for above in narrow if above in (folder.parent, Path.cwd())]
    return next(iter([*checkouts, *reversed(nearby)]), folder)


def read_file(path: Path | str, problems: Problems) -> Node:
    return warn_of_duplicates(refuse_stray_tokens(read_document(path, keep_repeats=True)), problems)


def warn_of_duplicates(document: Node, problems: Problems) -> Node:
    """Of a key's two values, Heat takes the last and says nothing."""
    for found in contradictions(document):
        summary = f"{found.summary}; as in Heat, the last counts"
        problems.add(evolve(found, severity="warning", summary=summary))
    return document


class Sources:
    """Reads each file once."""

    def __init__(self, roots: Iterable[Path], problems: Problems) -> None:
        self._problems = problems
        self._roots = list(dict.fromkeys(root.resolve() for root in roots))
        self._paths: dict[tuple[str, str], str] = {}
        self._templates: dict[str, Template] = {}
        self._texts: dict[str, str] = {}

    def template(self, name: str, mention: Node) -> Template:
        path = self._find(name, mention)
        if path not in self._templates:
            self._templates[path] = Template.read(read_file(path, self._problems))
        return self._templates[path]

    def text(self, name: str, mention: Node) -> str:
        path = self._find(name, mention)
        if path not in self._texts:
            text = read_text(path)
            for number, line in enumerate(text.split("\n"), 1):
                refuse_stray_tokens(Node.of(line, path, number))
            self._texts[path] = text
        return self._texts[path]

    def _find(self, name: str, mention: Node) -> str:
        """A name is relative to the file that mentions it."""
        if (key := (mention.file, name)) not in self._paths:
            self._paths[key] = self._checked(name.removeprefix("file://"), mention)
        return self._paths[key]

    def _checked(self, name: str, mention: Node) -> str:
        if _URL.match(name):
            address = re.sub(r"(?<=//)[^/]*@|\?.*", "", name)  # without a password or a signature
            fix = "download it, and name the copy here; resource_registry can also map a type's URL to a copy"
            raise mention.error(f"{address} is a URL, and nothing is fetched", fix, rule="remote-file")
        if not name.isprintable():
            fix = "give the file's path, on one line"
            raise mention.error(f"{name[:200]!r} is not the name of a file", fix, rule="missing-file")
        path = os.path.normpath(Path(mention.file).parent / name)
        if not any(Path(os.path.realpath(path)).is_relative_to(root) for root in self._roots):
            summary = f"{name} is outside the root folder, {self._roots[0]}"
            raise mention.error(summary, "move it there, or set a wider --root", rule="outside-root")
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file() raises for an overlong name
            fix = f"put it at {path[:400]}, or correct the name, which is relative to this file"
            raise mention.error(f"there is no file {name[:200]}", fix, rule="missing-file")
        return path
