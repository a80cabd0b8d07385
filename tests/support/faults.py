"""What a proxy can do to a request, and which requests it does it to."""

import re
from collections.abc import Callable
from typing import Literal, get_args

from attrs import define, field, frozen

Failure = Literal["429", "500", "503", "page", "empty", "hang", "drop"]
FAILURES: tuple[Failure, ...] = get_args(Failure)


@frozen
class Reply:
    status: int
    headers: list[tuple[str, str]]
    body: bytes


_JSON, _HTML = ("Content-Type", "application/json"), ("Content-Type", "text/html")
# `hang` and `drop` have none: the connection is closed, late or at once.
REPLIES = {
    "429": Reply(
        429, [_JSON, ("Retry-After", "1")], b'{"overLimit": {"code": 429, "message": "Slow down."}}'
    ),
    "500": Reply(500, [_JSON], b'{"computeFault": {"code": 500, "message": "Unexpected API Error."}}'),
    "503": Reply(503, [_HTML], b"<html><body><h1>503 Service Unavailable</h1></body></html>"),
    "page": Reply(200, [_HTML], b"<html><body><h1>Down for maintenance</h1></body></html>"),
    "empty": Reply(200, [_JSON], b"{}"),
}


@define(kw_only=True)
class Request:
    service: str  # such as `nova`
    method: str
    path: str  # with its query
    body: str = field(repr=False)
    agent: str = field(repr=False)  # holds `Terraform` or `openstacksdk`
    status: int | None = None  # of the reply, once there is one
    failure: Failure | None = None

    def matches(self, **patterns: str) -> bool:
        """Each pattern is a regular expression, to be found in the field of that name."""
        return all(re.search(pattern, getattr(self, name)) for name, pattern in patterns.items())

    @property
    def kind(self) -> str:
        """Such as `nova POST /v2.1/servers/ID/action os-stop`: the same for requests that differ in ids."""
        path = re.sub(r"[0-9a-f-]{32,36}", "ID", self.path.partition("?")[0])
        action = re.findall(r'"([^"]+)"', self.body)[:1] if path.endswith("/action") else []
        return " ".join([self.service, self.method, path, *action])


@define(kw_only=True)
class Fault:
    effect: Failure | Reply | Callable[[], object]
    patterns: dict[str, str]
    nth: int
    times: int | None
    after: bool
    hang_seconds: float | None
    each_kind: bool
    struck: set[tuple[bool, str]] = field(factory=set)  # whether from Terraform, and the kind
    seen: int = 0
    hits: int = 0  # assert on this, or a fault that never happened passes for one that was survived

    def strikes(self, request: Request) -> bool:
        if not request.matches(**self.patterns):
            return False
        self.seen += 1
        due = self.seen >= self.nth and (self.times is None or self.hits < self.times)
        if self.each_kind:
            due = (kind := ("Terraform" in request.agent, request.kind)) not in self.struck
            self.struck.add(kind)
        self.hits += due
        return due
