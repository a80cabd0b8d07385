"""A member's record and a run's lock, as tags on ports. A port outlives its server, and no plan shows them.

Later releases must keep reading these. Older clouds allow a tag 60 characters.
"""

from collections.abc import Iterable
from functools import partial
from typing import get_args

from hostspread.cloud.errors import Forbidden, NotFound
from hostspread.cloud.neutron import Neutron, Port
from hostspread.maintenance.core.view import Membership, Record
from hostspread.maintenance.stops import Stopped
from hostspread.maintenance.waiting import Waiter
from hostspread.model.intent import PREFIX

BEGUN, UNREACHED = PREFIX + "rolling", PREFIX + "unreached"
DRAINED, REPLACING, LOCK = PREFIX + "drained:", PREFIX + "replacing:", PREFIX + "lock:"
RESTARTED, MEMBERSHIP = PREFIX + "restarted:", PREFIX + "member:"


def read_record(ports: Iterable[Port]) -> Record:
    tags = {tag for port in ports for tag in port.tags}
    return Record(
        begun=BEGUN in tags,
        drained=frozenset(after_prefix(DRAINED, tags)),
        unreached=UNREACHED in tags,
        replacing=min(after_prefix(REPLACING, tags), default=""),
        restarted=max(after_prefix(RESTARTED, tags), default=""),
        membership=next((each for each in get_args(Membership) if MEMBERSHIP + each in tags), ""),
    )


def after_prefix(prefix: str, tags: Iterable[str]) -> list[str]:
    return [tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)]


def write_record(neutron: Neutron, port: Port, record: Record, waiter: Waiter) -> None:
    """`BEGUN` comes before the tags that it stands for, and goes after them, so that a rerun sees them."""
    wanted, present = _as_tags(record), _as_tags(read_record([port]))
    for tag in (each for each in wanted if each not in present):
        waiter.retried(partial(add_tag, neutron, port, tag))
    for tag in (each for each in reversed(present) if each not in wanted):
        waiter.retried(partial(neutron.untag, port.id, tag))


def add_tag(neutron: Neutron, port: Port, tag: str) -> None:
    try:
        neutron.tag(port.id, tag)
    except (Forbidden, NotFound) as error:
        summary = "the cloud refuses to tag a port, so this run can keep no lock and no record of its work"
        fix = "pass --no-record; then start no second run, and look at the members yourself if it is killed"
        raise Stopped.by("no-record", summary, fix, str(error), place=f"port {port.id}") from None


def _as_tags(record: Record) -> list[str]:
    """A member that is begun and shows no membership counts as an old one, so that tag comes before."""
    tags = [MEMBERSHIP + record.membership] if record.membership else []
    if record.begun:
        tags.append(BEGUN)
    tags += [DRAINED + backend for backend in sorted(record.drained)]
    if record.unreached:
        tags.append(UNREACHED)
    if record.replacing:
        tags.append(REPLACING + record.replacing)
    if record.restarted:
        tags.append(RESTARTED + record.restarted)
    return tags
