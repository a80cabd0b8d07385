"""Makes Nova lose touch with a host, for everyone or in the eyes of one project alone."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from attrs import define, field

CALL_TIMEOUT_SECONDS = 5  # a real Nova waits 60


class HostIsGone(BaseException):
    """Ends work that was under way on a host. Nova catches only `Exception`, so nothing is tidied up."""


@define
class Outage:
    forced_down: bool = False
    held_messages: list[Callable[[], object]] = field(factory=list)


current: dict[tuple[str, str | None], Outage] = {}  # by host and project


def find(host: str, project_id: str | None) -> Outage | None:
    return current.get((host, None)) or current.get((host, project_id))


def seen_by_caller(host: str) -> Outage | None:
    from oslo_context import context

    return find(host, getattr(context.get_current(), "project_id", None))


def show_in_services() -> None:
    """The host's service is down at once. A real Nova first waits a minute for its heartbeat."""
    from nova.objects.service import Service
    from nova.servicegroup.drivers.db import DbDriver

    is_up, load = DbDriver.is_up, Service._from_db_object

    def loading(*args: Any, **kwargs: Any) -> Any:
        service = load(*args, **kwargs)
        if (outage := seen_by_caller(service.host)) and outage.forced_down:
            service.forced_down = True
            service.obj_reset_changes(["forced_down"])
        return service

    DbDriver.is_up = lambda self, service: not seen_by_caller(service["host"]) and is_up(self, service)
    Service._from_db_object = staticmethod(loading)


def hold_messages() -> None:
    """As with a broker, a call to the host times out, and a cast waits until the host is back."""
    from oslo_messaging import MessagingTimeout
    from oslo_messaging._drivers.impl_fake import FakeDriver

    send = FakeDriver._send

    def sending(self: Any, target: Any, context: Any, message: Any, wait: Any = None, *args: Any) -> Any:
        deliver = partial(send, self, target, context, message, wait, *args)
        outage = find(target.server, context.get("project_id"))
        if not outage:
            return deliver()
        if wait:
            time.sleep(CALL_TIMEOUT_SECONDS)
            raise MessagingTimeout(f"No reply from {target.server}")
        outage.held_messages.append(deliver)
        return None

    FakeDriver._send = sending
