"""What Designate refuses of a name, and the host name that Nova gives a guest."""

import re

from hostspread.model.limits import Refusal

LONGEST_TTL = 2**31 - 1
DNS_NAME_LENGTH = 253
HOST_NAME_LENGTH = 63

_LABEL = re.compile(r"(?!-)[A-Za-z0-9_-]{1,63}(?<!-)")


def name_refusal(name: str, *, of_zone: bool = False) -> Refusal | None:
    """For a whole name with no final dot. A record's may start with `*`."""
    labels = (name if of_zone else name.removeprefix("*.")).split(".")
    if len(name) > DNS_NAME_LENGTH:
        summary = f"a DNS name has {len(name)} characters, and DNS allows {DNS_NAME_LENGTH}"
        return Refusal(summary, "shorten it")
    if not all(map(_LABEL.fullmatch, labels)):
        return Refusal(
            f"Designate refuses the name {name!r}",
            "between dots, use 1 to 63 of a-z, 0-9, _ and inner -; write other letters as Punycode (xn--…)",
        )
    if len(labels) < 2:
        return Refusal(f"{name!r} is a top-level domain", 'give a name such as "example.com"')
    return None


def whole_name_refusal(name: str, *, of_zone: bool = False) -> Refusal | None:
    """For a name as Designate's API takes it."""
    if not name.endswith("."):
        return Refusal(f"the DNS name {name!r} does not end with a dot", f'write "{name}."')
    return name_refusal(name[:-1], of_zone=of_zone)


def is_within(name: str, zone: str) -> bool:
    return f".{name}".lower().endswith(f".{zone}".lower())


def host_name(server_name: str) -> str:
    """Empty if nothing of the name is left, and Nova then makes one from the server's id."""
    cut = server_name.encode("latin-1", "ignore").decode("latin-1")[:HOST_NAME_LENGTH]
    return re.sub(r"[^\w-]", "", re.sub(r"[ _.]", "-", cut)).lower().strip("-")
