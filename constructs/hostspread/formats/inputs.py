"""What a user hands to a conversion, whichever the format."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from attrs import field, frozen

from hostspread.files import Node, Problems, contradictions, read_documents
from hostspread.files.disk import FilePath
from hostspread.findings import input_error, suggest
from hostspread.formats.recognition import format_of
from hostspread.provider.text import resembles_token

Files = FilePath | Iterable[FilePath]
"""A file or a folder, or several."""

MAX_SERVERS = 10_000

_SUFFIXES = (".yaml", ".yml", ".json")
_GENERATED = ("cdktf.out", "node_modules", "cdktf.json")


@frozen(kw_only=True)
class Inputs:
    """The documents of some files, and the settings that go with them."""

    files: tuple[Path, ...]
    """As given, with each folder replaced by the files in it."""
    documents: tuple[Node, ...]
    """Every document of every file, in order. There is at least one."""
    stack_name: str
    parameters: Mapping[str, object] = field(factory=dict)
    """Text from `-p`; from Python, any plain data or a token."""
    environments: tuple[Path, ...] = ()
    """Heat's environment files."""
    root: Path | None = None
    """The folder that a Heat template may read below."""
    initial_size: bool = False
    """Whether to build Heat's autoscaling groups at their initial size."""
    problems: Problems = field(factory=Problems)
    """Takes the conversion's errors and warnings."""

    @classmethod
    def read(
        cls,
        files: Files,
        *,
        stack_name: str,
        parameters: Mapping[str, object] | None = None,
        environments: Files = (),
        root: FilePath | None = None,
        initial_size: bool = False,
    ) -> Self:
        """Read the files, or raise one `InputError` for all that cannot be read."""
        given, problems = _paths(files), Problems()
        found = {os.path.realpath(file): file for path in given for file in _files_at(path)}
        documents: list[Node] = []
        for file in found.values():
            with problems.gathered():
                documents += map(refuse_stray_tokens, read_documents(file, keep_repeats=True))
        for document in documents:
            format = format_of(document)
            if format in ("openmcf", "deckhouse"):
                problems.add(*contradictions(document))
            elif format != "heat":  # which only warns. Of the others little is read, and checked then
                problems.add(*contradictions(document, ["kind"]))
        problems.raise_errors()
        if not documents:
            fix = f"give a file with something in it, or a folder of {', '.join(_SUFFIXES)} files"
            raise input_error(", ".join(map(str, given)), "there is nothing to read", fix, rule="empty-input")
        return cls(
            files=tuple(found.values()),
            documents=tuple(documents),
            stack_name=stack_name,
            parameters=dict(parameters or {}),
            environments=_paths(environments),
            root=None if root is None else Path(root),
            initial_size=initial_size,
        )

    def parameter(self, name: str) -> Node | None:
        """A parameter as a located value, so that it is checked like a file's."""
        value: Any = self.parameters.get(name)
        if not isinstance(value, str | int | float | list | tuple | dict | None):
            summary, fix = f"the value is a {type(value).__name__}", "give text, or a token such as its .id"
            raise input_error(f"parameter {name}", summary, fix, rule="wrong-type")
        return None if value is None else Node.of(value, f"parameter {name}")

    def names(self, parameter: str) -> tuple[str, ...] | None:
        """A parameter of comma-separated names or, from Python, a list of them."""
        if (node := self.parameter(parameter)) is None:
            return None
        given = node.as_list() if isinstance(node.value, list) else [node]
        found = dict.fromkeys(name.strip() for item in given for name in item.as_text().split(","))
        found.pop("", None)
        if not found or any(name.startswith("[") or name.endswith("]") for name in found):
            raise node.error("expected one or more names", f"write -p {parameter}=first,second")
        return tuple(found)

    def storage_zones(self, zones: Collection[str]) -> dict[str, str] | None:
        """Cinder's zone for each compute zone, from `az1=ssd1,az2=ssd2` or from one name for all."""
        given, node = self.names("storageZones"), self.parameter("storageZones")
        if given is None or node is None:
            return None
        if len(given) == 1 and "=" not in given[0]:
            return dict.fromkeys(zones, given[0])
        halves = (pair.partition("=") for pair in given)
        pairs = {zone.strip(): storage.strip() for zone, _, storage in halves}
        if missing := sorted(zone for zone in zones if not pairs.get(zone)):
            fix = f"write -p storageZones={missing[0]}=NAME,… with every zone, or give one name for all"
            raise node.error(f"there is no storage zone for {', '.join(missing)}", fix)
        return pairs

    def refuse_other_parameters(self, allowed: Collection[str]) -> None:
        """Report each parameter that the format has no use for."""
        for name in self.parameters:
            if name not in allowed:
                place, summary = Node(None, f"parameter {name}"), f"these files take no parameter {name!r}"
                self.problems.error(place, summary, suggest(name, allowed), rule="unknown-parameter")


def refuse_stray_tokens(document: Node) -> Node:
    """Pass a document on, unless CDKTF would take some of its text for a token, and put a value there."""
    for node in document.walk():
        for text in (node.spelling, *node.path[-1:]):
            if isinstance(text, str) and resembles_token(text):
                summary = "this holds a CDKTF token, which has a meaning only in the program that made it"
                raise node.error(summary, "write the value itself")
    return document


def limit_servers(total: int, at: Node) -> None:
    """Refuse a conversion of too many servers. Call it with the running total, before building any."""
    if total > MAX_SERVERS:
        summary = f"this makes {total:,} servers, and the limit is {MAX_SERVERS:,}"
        fix = "check the count, or split the files into several stacks"
        raise at.error(summary, fix, rule="too-many-servers")


def _paths(files: Files) -> tuple[Path, ...]:
    given = list(files) if isinstance(files, Iterable) and not isinstance(files, str) else [files]
    if odd := [each for each in given if not isinstance(each, str | os.PathLike)]:
        raise input_error(None, f"a {type(odd[0]).__name__} is not a path", "give a path, or a list of paths")
    return tuple(map(Path, given))


def _files_at(path: Path) -> Iterator[Path]:
    """The file itself, or a folder's files at any depth, but for hidden and generated ones."""
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        yield path
        return
    seen = set()  # a link may lead back up
    for folder, folders, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        if (real := os.path.realpath(folder)) in seen or _is_output(folders, names):
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(filter(_is_source, folders))
        for name in sorted(filter(_is_source, names)):
            if name.lower().endswith(_SUFFIXES):
                yield Path(folder, name)


def _is_source(name: str) -> bool:
    return not (name.startswith(".") or name.endswith(".tf.json") or name in _GENERATED)


def _is_output(folders: list[str], names: list[str]) -> bool:
    return "stacks" in folders and names == ["manifest.json"]


def _refuse_folder(error: OSError) -> None:
    summary = f"cannot read the folder: {error.strerror}"
    raise input_error(error.filename, summary, "give yourself permission to read it", rule="unreadable-file")
