"""The program as it is being written: its lines, what they adopt, and what is left alone."""

import keyword
import re
import unicodedata
from typing import Any

from hostspread.cloud.records import Record, Records
from hostspread.cloud.resources import ProjectResources
from hostspread.model.adoption import Adoption
from hostspread.operations.importing.selection import Selection
from hostspread.projects.source import Call, Code, comment, written
from hostspread.provider.text import escape, resembles_token

_RESERVED = {"app", "stack", "member", "tcp", "udp", "protocol", "all_traffic", "adopt_all", "range"}


class Draft:
    def __init__(self, cloud: ProjectResources, selection: Selection, stack: str) -> None:
        self.cloud, self.selection, self.stack = cloud, selection, stack
        self.lines: list[str] = []
        self.names = {"OpenStackStack", "adopt_all"}
        self.adoptions: dict[str, Adoption] = {}
        self.variables: dict[str, Code] = {}
        """By the id in the cloud."""
        self.left: dict[str, str] = {}
        """By id, what is not imported, and why."""
        self.notes: list[str] = []
        """What a replacement would lack."""
        self._references: dict[str, Code] = {}
        self._ids: set[str] = set()

    def new_id(self, name: str, kind: str, *, exact: bool = False) -> str:
        """A construct's id. With no hyphen, its addresses cannot be those of another's parts."""
        name = name.removeprefix(f"{self.stack}-")
        stem = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40] or kind
        stem = f"{kind}_{stem}" if stem[0].isdigit() else stem
        usable = exact and re.fullmatch(r"[a-z][a-z0-9]*(-[a-z]+)*", name)
        choices = [name] if usable else []
        choices += [stem, f"{stem}_{kind}"]
        choices += (f"{stem}_{number}" for number in range(2, len(self._ids) + 3))
        id = next(each for each in choices if self._is_free(each))
        self._ids.add(variable_for(id))
        return id

    def _is_free(self, id: str) -> bool:
        variable = variable_for(id)
        return variable not in self._ids and variable not in _RESERVED and not keyword.iskeyword(variable)

    def name(self, id: str, name: str | None) -> str | None:
        """The `name` argument. One that a construct cannot take is left to `keep`."""
        return name if name and is_plain(name) and name != f"{self.stack}-{id}" else None

    def call(self, function: str, /, *arguments: object, **keywords: object) -> Call:
        self.names.add(function.partition(".")[0])
        return Call(function, *arguments, **keywords)

    def declare(self, construct: str, id: str, cloud_id: str, /, **keywords: object) -> Code:
        variable = self.variables[cloud_id] = variable_for(id)
        self.lines += written(self.call(construct, Code("stack"), id, **keywords), f"{variable} = ")
        return variable

    def statement(self, call: Call) -> None:
        self.lines += written(call)

    def refer(self, kind: str, records: Records[Any], id: str) -> str:
        """The variable of a construct, or else one that holds the id.

        A name would fail every plan once it is withdrawn, or once the credentials see a second of that name.
        """
        if id not in self.variables and id not in self._references:
            self._references[id] = Code(self.new_id(f"{records.name_of(id)[:30]} {kind}", kind))
            self.lines += written(id, f"{self._references[id]} = ")
        return self.variables.get(id) or self._references[id]

    def external_network(self, id: str) -> str:
        """By name, as people know it, where Terraform would find it so."""
        networks = self.cloud.networks
        name = networks.name_of(id)
        findable = is_plain(name) and unicodedata.is_normalized("NFC", name) and networks.names[name] == 1
        return name if name and findable else self.refer("network", networks, id)

    def keep(self, owner: str, record: Record, *fields: str) -> tuple[str, ...]:
        """Write down the fields that no construct has a word for, where they are not as usual.

        Gives the arguments that no program can say, which the cloud keeps if Terraform ignores them.
        """
        unsaid = list(unsaid_name(record))
        for key, value in record.unusual(*fields).items():
            if resembles_token(str(value)):
                unsaid.append(key)
            else:  # CDKTF passes an override on as it is, for Terraform to evaluate
                self.statement(Call(f"{owner}.resource.add_override", key, escape(value)))
        return tuple(unsaid)

    def comment(self, text: str) -> None:
        self.lines += comment(text)

    def paragraph(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append("")

    def adopt(self, kind: str, label: str, id: str, /, **how: Any) -> None:
        self.adoptions[f"{kind}.{label}"] = Adoption(id=id, **how)

    def leave(self, what: str, record: Record, reason: str) -> None:
        self.left.setdefault(record.id, f"{what} {record.name or record.id}: {reason}")

    def adopted_ids(self) -> set[str]:
        return {each.id.rpartition("/")[2] for each in self.adoptions.values()}


def variable_for(id: str) -> Code:
    """The program's variable for the construct with this id."""
    return Code(id.replace("-", "_"))


def is_plain(text: str) -> bool:
    """Whether a construct takes it as a name. CDKTF would take its own marker for a token."""
    return text == text.strip() and text.isprintable() and not resembles_token(text)


def unsaid_name(record: Record) -> tuple[str, ...]:
    return () if is_plain(record.name) else ("name",)


def set_in(record: Record, *fields: str) -> tuple[str, ...]:
    return tuple(name for name in fields if getattr(record, name))
