"""A member's record and a run's lock, as tags on ports. A port outlives its server, and no plan shows them.

Later releases must keep reading these. Older clouds allow a tag 60 characters.
"""

from collections.abc import Iterable
from functools import partial

from hostspread.cloud.errors import Forbidden, NotFound
from hostspread.cloud.neutron import Neutron, Port
from hostspread.maintenance.core.view import Record
from hostspread.maintenance.stops import Stopped
from hostspread.maintenance.waiting import Waiter
from hostspread.model.intent import PREFIX

BEGUN, UNREACHED = PREFIX + "rolling", PREFIX + "unreached"
DRAINED, REPLACING, LOCK = PREFIX + "drained:", PREFIX + "replacing:", PREFIX + "lock:"


def read_record(ports: Iterable[Port]) -> Record:
    tags = {tag for port in ports for tag in port.tags}
    return Record(
        begun=BEGUN in tags,
        drained=frozenset(after_prefix(DRAINED, tags)),
        unreached=UNREACHED in tags,
        replacing=min(after_prefix(REPLACING, tags), default=""),
    )


def after_prefix(prefix: str, tags: Iterable[str]) -> list[str]:
    return [tag.removeprefix(prefix) for tag in tags if tag.startswith(prefix)]


def write_record(neutron: Neutron, port: Port, record: Record, waiter: Waiter) -> None:
    """`BEGUN` is the first to come and the last to go, so that a rerun looks at the others."""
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
    tags = [BEGUN] if record.begun else []
    tags += [DRAINED + backend for backend in sorted(record.drained)]
    if record.unreached:
        tags.append(UNREACHED)
    if record.replacing:
        tags.append(REPLACING + record.replacing)
    return tags
