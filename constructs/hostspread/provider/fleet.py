"""Many like resources as one `for_each`, which costs Node no more than a single one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from constructs import Construct

from .labels import LABELS
from .other_stacks import note_stacks_read
from .outputs import local
from .resource import Resource
from .text import NULL, Raw, escape, quote

# Terraform decodes every instance for each reference to one, so indexing the resource makes a plan quadratic.
# A local of ids avoids that, but a plan's JSON does not show what passes through it, so small fleets index.
LARGEST_TO_INDEX = 20


class Fleet:
    """One typed resource with an instance for each key of `rows`, whose values are its arguments.

    What all rows share is written once on the resource, and the rest goes into a local. Rows must have the
    same blocks.
    """

    def __init__(
        self,
        scope: Construct,
        kind: str,
        rows: Mapping[str, Mapping[str, Any]],
        *,
        part: str = "",
        depends_on: Iterable[Resource] = (),
    ) -> None:
        self._keys = list(rows)
        self._columns: dict[str, dict[str, Any]] = defaultdict(dict)
        arguments = self._shared_block(list(rows.values()), prefix="")
        # An aspect cannot add to an expression, so the typed resource gets none of the labels that vary.
        labels = [name for name in LABELS if arguments.get(name) == f"${{each.value.{name}}}"]
        for name in labels:
            arguments[name] = LABELS[name]
            for key, row in rows.items():
                self._columns[key][name] = row.get(name) or LABELS[name]
        self.resource = Resource(scope, kind, arguments, part=part, depends_on=depends_on)
        self.resource.varying_labels = labels
        self.resource.rows = dict(rows.items())
        instances = self.resource.site.ledger.instances
        instances |= dict.fromkeys(map(self.address, rows), instances.pop(self.resource.address))
        varying = {key: self._columns[key] for key in rows}
        for columns in self._columns.values():
            note_stacks_read(self.resource.site, columns)
        self.resource.set("for_each", Raw(f"${{{self._local('each', varying)}}}"))

    def address(self, key: str) -> str:
        return f"{self.resource.address}[{quote(key)}]"

    def id_of(self, key: str) -> Raw:
        """One instance's id, for a resource that stands alone."""
        if len(self._keys) <= LARGEST_TO_INDEX:
            return Raw(f"${{{self.address(key)}.id}}")
        return self._through_local(quote(key), self.address(key))

    @property
    def each_id(self) -> Raw:
        """The id under the current key, for another fleet with the same keys."""
        return self._through_local("each.key", self.resource.address)

    def _through_local(self, key: str, owner: str) -> Raw:
        id = Raw(f"${{{self._ids}[{key}]}}")
        self.resource.site.ledger.id_owners[id] = owner
        return id

    @cached_property
    def _ids(self) -> str:
        return self._local("ids", Raw(f"${{{{for key, one in {self.resource.address} : key => one.id}}}}"))

    def _local(self, suffix: str, value: object) -> str:
        return local(self.resource.site.scope, f"{self.resource.label}_{self.resource.kind}_{suffix}", value)

    def _shared_block(self, blocks: list[Mapping[str, Any]], prefix: str) -> dict[str, Any]:
        names = dict.fromkeys(name for block in blocks for name in block)
        return {name: self._shared([block.get(name) for block in blocks], prefix + name) for name in names}

    def _shared(self, values: list[Any], column: str) -> Any:
        """What to write on the resource for one argument, given its value in each row."""
        first = values[0]
        if values.count(first) == len(values):
            return first
        if isinstance(first, list) and first and isinstance(first[0], Mapping):
            return [self._shared_block(list(blocks), f"{column}_") for blocks in zip(*values, strict=True)]
        if type(first) is str and first.endswith(self._keys[0]):
            lead = first.removesuffix(self._keys[0])
            if values == [lead + key for key in self._keys]:
                return Raw(escape(lead) + "${each.key}")
        for key, value in zip(self._keys, values, strict=True):
            self._columns[key][column] = NULL if value is None else value
        return Raw(f"${{each.value.{column}}}")
