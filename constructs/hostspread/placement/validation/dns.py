"""What Designate refuses of a zone or a record set."""

import re
from collections.abc import Iterator
from functools import partial

from hostspread.model.dns import LONGEST_TTL, is_within, whole_name_refusal
from hostspread.model.limits import Refusal
from hostspread.placement.validation.arguments import (
    Fault,
    Rules,
    as_address,
    between,
    matching,
    of_text,
    pending,
    repeats,
)
from hostspread.placement.validation.layout import Layout
from hostspread.terraform.attributes import Attributes
from hostspread.terraform.resource_types import DNS_RECORD, DNS_ZONE

_IP_VERSIONS = {"A": 4, "AAAA": 6}
# A pattern and an example.
_FORMS = {
    **dict.fromkeys(("CNAME", "NS", "PTR"), (r"\S*\.", "www.example.com.")),
    "MX": (r"\d+ +\S*\.", "10 mail.example.com."),
    "SRV": (r"(\d+ +){3}\S*\.", "0 5 5060 sip.example.com."),
    "TXT": (r'\S*|".*"', '"two words", with the quotes'),
}


def _records(values: Attributes, key: str) -> Refusal | None:
    kind, records = values.known_text("type"), values.known_texts(key)
    if kind == "CNAME" and len(set(records)) > 1:
        return Refusal("a CNAME has one record", "remove the others")
    for text in records:
        address = as_address(text.strip("[]"))
        if kind in _IP_VERSIONS and not (address and address.version == _IP_VERSIONS[kind]):
            return Refusal(f"{text!r} is not an {kind} record", f"give an IPv{_IP_VERSIONS[kind]} address")
        if kind in _FORMS and not re.fullmatch(_FORMS[kind][0], text):
            return Refusal(
                f"Designate refuses the {kind} record {text!r}", f"write it like {_FORMS[kind][1]}"
            )
    return None


RULES: dict[str, Rules] = {
    DNS_ZONE: {
        "name": of_text(partial(whole_name_refusal, of_zone=True)),
        "email": matching(r"[^@\s]+@[^@\s]+\.[^@\s]+", "give an address such as hostmaster@example.com"),
        "description": matching(r"(?s).{0,160}", "shorten it to 160 characters"),
    },
    DNS_RECORD: {
        "name": of_text(whole_name_refusal),
        "type": matching("[A-Z]+", "write it in capitals"),
        "ttl": between(0, LONGEST_TTL),
        "records": _records,
    },
}
REWRITTEN: dict[str, Rules] = {DNS_ZONE: {"ttl": between(0, LONGEST_TTL)}}


def faults(layout: Layout) -> Iterator[Fault]:
    index = layout.index
    for zone in index.made(DNS_ZONE, only_new=True):
        if not zone.after.is_set("email") and zone.after.text("type") in (None, "PRIMARY"):
            yield Fault(zone, "email", Refusal("Designate requires the `email` of a primary zone", "set it"))
    for record in pending(index, DNS_RECORD):
        owner, name = layout.find(record.after.text("zone_id"), DNS_ZONE), record.after.known_text("name")
        if not (owner and (apex := owner.after.known_text("name")).endswith(".") and name.endswith(".")):
            continue
        if not is_within(name, apex):
            yield Fault(
                record, "name", Refusal(f"{name!r} is outside its zone", "end it with the zone's name")
            )
        elif name == apex and record.after.text("type") == "CNAME":
            yield Fault(record, "name", Refusal("a zone's own name cannot be a CNAME", "use an A record"))
    keyed = (
        (
            (
                index.identity(each.after.text("zone_id"), DNS_ZONE),
                name,
                each.after.known_text("type") or None,
            ),
            each,
        )
        for each in index.made(DNS_RECORD)
        if (name := each.after.known_text("name"))
    )
    for record, other in repeats(keyed):
        yield Fault(record, "", Refusal(f"{other.address} has the same name and type", "join their records"))
