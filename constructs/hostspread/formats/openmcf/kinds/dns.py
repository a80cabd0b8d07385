"""Designate's kinds."""

import re
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal

from hostspread.files import Check
from hostspread.findings import Finding

from ..fields import Block, Numbered, Size, Spec, ZoneId

_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\."
_RECORD_LABEL = r"[_a-z0-9]([_a-z0-9-]{0,61}[a-z0-9])?\."

DomainName = Annotated[
    str, Check(re.compile(rf"({_LABEL})+[a-z]{{2,}}").fullmatch, "a lower-case domain with no final dot")
]
RecordName = Annotated[
    str, Check(re.compile(rf"(\*\.)?({_RECORD_LABEL})+").fullmatch, "a lower-case name that ends in a dot")
]
RecordType = Annotated[
    Literal["A", "AAAA", "CNAME", "MX", "TXT", "SRV", "NS", "PTR", "CAA", "SOA", "SPF", "SSHFP", "NAPTR"],
    Numbered(),
]
Values = Annotated[tuple[str, ...], Check(bool, "at least one value")]


class InlineRecord(Block):
    RENAMED: ClassVar = {"record_type": "type", "record_name": "name", "values": "records"}

    record_type: RecordType
    record_name: RecordName
    values: Values
    ttl: Size = 60


class DnsZone(Spec):
    TYPE = "dns_zone_v2"
    OUTPUTS = "zone_id=id zone_name=name"
    NAMED = False
    RENAMED: ClassVar = {"domain_name": None, "records": None}

    domain_name: DomainName
    email: str = ""
    description: str = ""
    ttl: Size | None = None
    type: Literal["PRIMARY", "SECONDARY", ""] = ""
    masters: tuple[str, ...] = ()
    records: tuple[InlineRecord, ...] = ()

    def findings(self) -> Iterator[Finding]:
        if self.type == "SECONDARY" and not self.masters:
            yield self.refusal("type", "a SECONDARY zone needs servers to copy from", "add masters")
        first: dict[tuple[str, str], InlineRecord] = {}
        for record in self.records:
            if first.setdefault((record.record_type, record.record_name), record) is not record:
                summary = f"{record.record_name} has two {record.record_type} entries"
                yield record.refusal("record_name", summary, "put all their values in one")


class DnsRecord(Spec):
    TYPE = "dns_recordset_v2"
    OUTPUTS = "recordset_id=id fqdn=name record_type=type values=records zone_id"
    NAMED = False
    RENAMED: ClassVar = {"record_name": "name", "values": "records"}

    zone_id: ZoneId
    record_name: RecordName
    type: RecordType
    values: Values
    ttl: Size | None = None
    description: str = ""
