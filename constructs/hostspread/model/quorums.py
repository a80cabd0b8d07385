"""Names as users type them in flags, and the quorums that they declare with `--quorum`."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from attrs import frozen

from hostspread.findings import input_error
from hostspread.model.addresses import with_parents
from hostspread.model.intent import Quorum


@frozen
class Pattern:
    """A name or a Terraform address. `*` stands for any text, and nothing else is special."""

    text: str

    def names(self, names: Iterable[str]) -> bool:
        wildcard = re.sub(r"[?[]", r"[\g<0>]", self.text)
        return any(fnmatchcase(name, wildcard) for name in names)

    def covers(self, names: Iterable[str]) -> bool:
        """An address also covers everything below it: `module.db` covers `module.db[0].a.b`."""
        return self.names(part for name in names for part in with_parents(name))


@frozen
class StatedQuorum:
    """How many members of a pool must be up. It takes the place of the quorum in metadata."""

    pattern: Pattern
    quorum: Quorum


def read_quorums(given: Mapping[str, Quorum] | None) -> list[StatedQuorum]:
    """From the `quorum` argument of a public function."""
    fix = 'give a dict of names to "majority" or a number, such as {"db": "majority", "web": 2}'
    if not isinstance(given, Mapping | None):
        raise input_error("quorum", f"expected a dict, found a {type(given).__name__}", fix)
    for name, quorum in (given or {}).items():
        if not isinstance(name, str) or not (quorum == "majority" or (type(quorum) is int and quorum >= 0)):
            raise input_error("quorum", f"{name!r} cannot have a quorum of {quorum!r}", fix)
    return [StatedQuorum(Pattern(name), quorum) for name, quorum in (given or {}).items()]
