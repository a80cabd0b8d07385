"""What Designate refuses of a zone or a record set."""

import re
from collections.abc import Iterator
from functools import partial

from hostspread.findings import Finding
from hostspread.model.dns import LONGEST_TTL, is_within, whole_name_refusal
from hostspread.placement.validation.apply import Apply
from hostspread.placement.validation.arguments import Refusals, Rules, as_address, between, matching, of_text
from hostspread.placement.validation.faults import fault, repeats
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


def _records(values: Attributes, key: str) -> Refusals:
    kind, records = values.known_text("type"), values.known_texts(key)
    if kind == "CNAME" and len(set(records)) > 1:
        yield "a CNAME has one record", "remove the others"
    for text in records:
        address = as_address(text.strip("[]"))
        if kind in _IP_VERSIONS and not (address and address.version == _IP_VERSIONS[kind]):
            yield f"{text!r} is not an {kind} record", f"give an IPv{_IP_VERSIONS[kind]} address"
        if kind in _FORMS and not re.fullmatch(_FORMS[kind][0], text):
            yield f"Designate refuses the {kind} record {text!r}", f"write it like {_FORMS[kind][1]}"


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


def faults(apply: Apply) -> Iterator[Finding]:
    for zone in apply.new(DNS_ZONE):
        if not zone.after.is_set("email") and zone.after.text("type") in (None, "PRIMARY"):
            yield fault(zone, "Designate requires the `email` of a primary zone", "set it", "email")
    for record in apply.pending(DNS_RECORD):
        owner, name = apply.managed(record.after, "zone_id"), record.after.known_text("name")
        if not (owner and (apex := owner.after.known_text("name")).endswith(".") and name.endswith(".")):
            continue
        if not is_within(name, apex):
            yield fault(record, f"{name!r} is outside its zone", "end it with the zone's name", "name")
        elif name == apex and record.after.text("type") == "CNAME":
            yield fault(record, "a zone's own name cannot be a CNAME", "use an A record", "name")
    records = apply.keyed(DNS_RECORD, "zone_id", "name", "type")
    yield from repeats(records, "{other} has the same name and type", "join their records")
