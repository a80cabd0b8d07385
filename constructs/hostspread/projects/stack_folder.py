"""The folder of one stack, and what its synthesized JSON says to commands."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from attrs import frozen

from hostspread.files import Node, read_json, structure
from hostspread.model.command import Command
from hostspread.model.notes import COMMENT, NOTES, Notes, UpdatePolicy
from hostspread.model.server import Server

SYNTHESIZED, SETTINGS = "cdk.tf.json", "cdktf.json"


@frozen(kw_only=True, eq=False)
class StackFolder:
    """A folder of hand-written files has no `configuration`, and so no notes."""

    path: Path
    project: Path
    """Where the commands of its policies run."""
    configuration: dict[str, Any]
    notes: Notes

    @classmethod
    def read(cls, path: Path, project: Path | None = None) -> Self:
        file = path / SYNTHESIZED
        configuration = part(read_json(file)) if file.is_file() else {}
        notes = Node.of(part(configuration, COMMENT, NOTES), str(file), path=(COMMENT, NOTES))
        return cls(
            path=path,
            project=(project or _project_of(path.resolve())).absolute(),
            configuration=configuration,
            notes=structure(notes, Notes),
        )

    @property
    def name(self) -> str:
        return str(part(self.configuration, COMMENT, "metadata").get("stackName", ""))

    def provider_setting(self, name: str) -> str | None:
        """Such as `cloud`, if it is plain text. Only a plan knows the value of a variable."""
        blocks = part(self.configuration, "provider").get("openstack")
        for block in map(part, blocks if isinstance(blocks, list) else [blocks]):
            if not block.get("alias") and isinstance(value := block.get(name), str) and "${" not in value:
                return value
        return None

    def policy_of(self, server: Server) -> UpdatePolicy | None:
        """A member that the program no longer has keeps the policy of its pool."""
        if not server.intent or server.intent.stack != self.name:
            return None
        label = server.address.partition(".")[2].partition("[")[0]
        names = {server.name, label, re.sub(r"-\d+$", "", label)}
        entries = [each for each in self.notes.policies if each.pool == server.intent.pool]
        own = [each for each in entries if names.intersection(each.only)]
        return next((each.policy for each in own or (each for each in entries if not each.only)), None)

    def command(self, policy: UpdatePolicy, name: str) -> Command | None:
        text = getattr(policy, name)
        return Command(name, text, self.project) if text else None


def find_policy(stacks: Iterable[StackFolder], server: Server) -> tuple[StackFolder, UpdatePolicy] | None:
    return next(((stack, policy) for stack in stacks if (policy := stack.policy_of(server))), None)


def part(data: Any, *keys: str) -> dict[str, Any]:
    """The mapping at this path, or an empty one. Terraform says what is wrong with any other shape."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def _project_of(folder: Path) -> Path:
    """A stack is in `PROJECT/OUTPUT/stacks/NAME`, and `OUTPUT` may be more than one folder deep."""
    if folder.parent.name != "stacks":
        return folder
    above = folder.parents[2:]
    return next((each for each in above if (each / SETTINGS).is_file()), folder.parent.parent.parent)
