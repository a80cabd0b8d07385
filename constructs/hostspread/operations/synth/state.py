"""Keeps the state of a synthesized stack for the files that it was made from, and away from other people.

A stack is named after its file, so `prod/main.yaml` and `staging/main.yaml` would share a state, and an
apply of one would destroy the other. A record beside the state says whose it is.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self

from attrs import asdict, frozen

from hostspread.files import read_document, read_json, read_text, structure, write_atomically
from hostspread.files.local_state import make_state_private, state_name
from hostspread.findings import Finding, InputError, input_error, new_finding
from hostspread.projects.shared_state import Workspace

_IGNORED = "*.tfstate", "*.tfstate.*"
_TELLING_ARGUMENTS = "name", "size", "flavor_name", "cidr"
"""The state holds these as they were written."""


def adoption_file(stack_name: str) -> Path:
    """Beside the local state."""
    return Path(f"{stack_name}.imported.json")


@frozen(kw_only=True)
class Sources:
    """What a stack was made from. Paths start at the working folder, so that a checkout can move."""

    version: Literal[1] = 1
    files: tuple[str, ...]
    environments: tuple[str, ...]
    output: str

    @classmethod
    def of(cls, files: Iterable[Path], environments: Iterable[Path], output: Path) -> Self:
        return cls(
            files=tuple(map(_relative, files)),
            environments=tuple(map(_relative, environments)),
            output=_relative(output),
        )

    def continues(self, earlier: "Sources") -> bool:
        """Files may be added and deleted. To leave out one that is still there is to mean other servers."""
        left_out = set(earlier.files) - set(self.files)
        if self.environments != earlier.environments or len(left_out) == len(earlier.files):
            return False
        return not any(map(os.path.exists, left_out))

    def __str__(self) -> str:
        files = [*self.files[:3], "…"] if self.files[3:] else self.files
        return " ".join([*files, *(f"-e {file}" for file in self.environments)])


@frozen
class State:
    stack: str
    workspace: Workspace | None

    def check(self, sources: Sources, configuration: Mapping[str, Any]) -> list[Finding]:
        """Refuse to hand the state to other files. Warn if it is still empty, and they share it."""
        earlier = structure(read_document(self._record), Sources) if self._record.exists() else None
        if earlier and sources.continues(earlier):
            return []
        resources = [] if self.workspace else self._resources()  # a workspace cannot be seen from here
        if earlier and (resources != [] or self.workspace or adoption_file(self.stack).exists()):
            raise self._refusal(f"was made from {earlier}, not from {sources}")
        if resources is None or not _describes(configuration, resources):
            raise self._refusal(f"holds resources that are not as in {sources}, and may be another file's")
        if earlier and earlier.output != sources.output and self._is_in(Path(earlier.output)):
            summary = f"{earlier.output} holds a stack of this name from {earlier}, with the same state"
            fix = "give each its own name with --stack before you apply: one would destroy the other"
            return [new_finding("shared-state", summary, fix, str(self._file))]
        return []

    def protect(self) -> None:
        if self.workspace or not os.access(".", os.W_OK):
            return
        ignore = Path(".gitignore")
        text = read_text(ignore) if ignore.exists() else ""
        if missing := [pattern for pattern in _IGNORED if pattern not in text.splitlines()]:
            lines = [*text.splitlines(), "# Terraform's state can hold secrets.", *missing]
            write_atomically(ignore, "\n".join(lines) + "\n")
        make_state_private(Path(), self.stack)

    def record(self, sources: Sources) -> None:
        if os.access(".", os.W_OK):
            write_atomically(self._record, json.dumps(asdict(sources), indent=2) + "\n")

    def forget(self) -> None:
        self._record.unlink(missing_ok=True)

    @property
    def _file(self) -> Path:
        return Path(state_name(self.stack))

    @property
    def _record(self) -> Path:
        """Git ignores that of a local state. That of a workspace is for everyone who deploys to it."""
        if self.workspace:
            return Path(f"terraform.{self.workspace.organization}.{self._workspace_name}.sources")
        return Path(f"{self._file}.sources")

    @property
    def _workspace_name(self) -> str:
        named = self.workspace.workspace if self.workspace else None
        return named or self.stack

    def _is_in(self, output: Path) -> bool:
        return (output / "stacks" / self.stack / "cdk.tf.json").exists()

    def _resources(self) -> list[dict[str, Any]] | None:
        """None if the state cannot be read, as when it is encrypted."""
        if not self._file.exists() or not self._file.stat().st_size:
            return []
        with suppress(InputError, KeyError, TypeError):
            listed = read_json(self._file)["resources"]
            return [each for each in listed if each["mode"] == "managed" and each["instances"]]
        return None

    def _refusal(self, fault: str) -> InputError:
        place = f"workspace {self._workspace_name}" if self.workspace else str(self._file)
        other = "--stack OTHER and a workspace of their own" if self.workspace else "--stack OTHER"
        return input_error(
            place,
            f"the stack {self.stack!r} {fault}; an apply could destroy what it has made",
            f"for other servers, pass {other}; to change these very servers, pass --stack {self.stack}",
            rule="state-of-other-files",
        )


def _describes(configuration: Mapping[str, Any], resources: Sequence[Mapping[str, Any]]) -> bool:
    """For a state with no record: whether each of its resources is declared, and under the same name."""
    moved = {each["from"].partition("[")[0] for each in configuration.get("moved", ())}
    for resource in resources:
        declared = configuration.get("resource", {}).get(resource["type"], {}).get(resource["name"])
        if declared is None and f"{resource['type']}.{resource['name']}" not in moved:
            return False
        attributes = resource["instances"][0].get("attributes", {})
        for key in _TELLING_ARGUMENTS:
            written = (declared or {}).get(key)
            if written and "{" not in str(written) and attributes.get(key, written) != written:
                return False
    return True


def _relative(path: Path) -> str:
    return os.path.relpath(os.path.realpath(path))
