"""Makes the findings of this package."""

from collections.abc import Hashable, Iterable, Iterator

from hostspread.findings import Finding, new_finding
from hostspread.terraform.resource import Resource

REFUSED, MAY_BE_REFUSED, NEVER_SETTLES = "refused-request", "may-be-refused", "never-settles"


def fault(resource: Resource, summary: str, fix: str, key: str = "", *, rule: str = REFUSED) -> Finding:
    """`key` is the argument at fault. If that is sensitive, the words are replaced: they may quote it."""
    if key and resource.is_sensitive(key):
        summary = f"OpenStack does not take the value of `{key}`, which is sensitive"
        fix = "look at it where it is set"
    details = ["the apply succeeds, but the next plan is not empty"] if rule == NEVER_SETTLES else []
    return new_finding(rule, summary, fix, resource.address, details)


def repeats(
    keyed: Iterable[tuple[Hashable, Resource]], summary: str, fix: str, key: str = ""
) -> Iterator[Finding]:
    """Each resource that the apply changes, if an `{other}` has its identity. None is like no other."""
    first: dict[Hashable, Resource] = {}
    for identity, resource in keyed:
        if identity is None or (isinstance(identity, tuple) and None in identity):
            continue
        if identity not in first:
            first[identity] = resource
        elif resource.pending:
            yield fault(resource, summary.format(other=first[identity].address), fix, key)
        elif first[identity].pending:
            yield fault(first[identity], summary.format(other=resource.address), fix, key)
