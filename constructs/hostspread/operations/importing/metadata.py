"""Servers' metadata. Any value may be a secret, so only those that the user names enter the program."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from hostspread.findings import input_error, listed, suggest
from hostspread.model.intent import PREFIX
from hostspread.model.quorums import Pattern
from hostspread.operations.importing.machines import Machine
from hostspread.provider.text import resembles_token


class Metadata:
    def __init__(self, machines: Sequence[Machine], wanted: Sequence[str]) -> None:
        self._machines, self._wanted = machines, list(map(Pattern, wanted))
        keys = sorted({key for machine in machines for key in _users_own(machine)})
        for pattern in self._wanted:
            if pattern.text != "*" and not pattern.names(keys):
                fix = suggest(pattern.text, keys) if keys else "leave the flag out"
                raise input_error("--metadata", "no imported server has such a key", fix)

    def written(self, machine: Machine) -> dict[str, str]:
        return {
            key: value
            for key, value in _users_own(machine).items()
            if any(pattern.names([key]) for pattern in self._wanted) and not resembles_token(value)
        }

    def kept(self, machine: Machine) -> list[str]:
        """The keys whose values stay on the server alone."""
        return sorted(_users_own(machine).keys() - self.written(machine))

    def notes(self) -> Iterator[str]:
        names = defaultdict(list)
        for machine in self._machines:
            if keys := self.kept(machine):
                names[", ".join(keys)].append(machine.name)
            for key, value in _users_own(machine).items():
                if not unicodedata.is_normalized("NFC", value):
                    yield f"{machine.name}: Terraform may compose the accented letters in metadata {key}"
        for joined, servers in names.items():
            yield (
                f"{listed(servers)}: metadata {joined} stays on the server, and is not written; "
                "--metadata KEY writes one that is no secret"
            )


def _users_own(machine: Machine) -> dict[str, str]:
    items = sorted(machine.server.metadata.items())
    return {key: value for key, value in items if not key.startswith(PREFIX)}
