"""Terraform Cloud's side of a run task. No message here holds a token, or a link that acts as one."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import IO, Any

from aiohttp import ClientError, ClientResponse, ClientSession, ClientTimeout
from attrs import field, frozen
from yarl import URL

from hostspread.findings import Finding, counted, input_error, markdown
from hostspread.operations.run_task.judge import Verdict

MAX_PLAN_BYTES = 32 * 2**20
MOST_OUTCOMES = 100
_TRIES = 4
_LONGEST_PAUSE_SECONDS = 10
_REFUSED_CONTENT = 400, 413, 422
_GRAVEST_FIRST = "error", "warning", "info"


class Unjudged(Exception):
    """Its text completes "the plan was not judged, because …"."""


@frozen
class Origin:
    """Where tokens may be sent."""

    url: URL

    @classmethod
    def of(cls, text: str) -> "Origin":
        if not (url := _safe(text)) or url.query or url.fragment:
            fix = (
                "give one such as https://app.terraform.io; plain http is only for this machine's own address"
            )
            raise input_error("--origin", "this is not a plain https address", fix)
        return cls(url)

    def admit(self, text: object) -> URL | None:
        url, prefix = _safe(text), self.url.path.rstrip("/") + "/"
        if not url or (url.scheme, url.host, url.port) != (self.url.scheme, self.url.host, self.url.port):
            return None
        return url if url.path.startswith(prefix) and ".." not in url.path.split("/") else None


@frozen(kw_only=True)
class Task:
    run: str
    organization: str
    workspace: str
    stage: str
    token: str = field(repr=False)
    callback: URL
    plan: object = field(repr=False)
    """Its address, as it was sent."""
    takes_outcomes: bool

    @property
    def _login(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    async def fetch_plan(self, session: ClientSession, origin: Origin, file: IO[bytes]) -> None:
        """Into a file, so that the plans that wait for their turn take no memory."""
        if not self.plan:
            raise Unjudged("this stage has no plan: attach the task to the post-plan stage")
        if not (url := origin.admit(self.plan)):
            raise Unjudged("the plan's address is not under --origin")
        failures, reason, pause = 0, "", 1.0
        while failures < _TRIES:
            try:
                if await self._download(session, url, file):
                    return
            except (ClientError, TimeoutError) as error:
                failures, reason = failures + 1, str(getattr(error, "status", "") or type(error).__name__)
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
        raise Unjudged(f"the plan could not be fetched ({reason})")

    async def _download(self, session: ClientSession, url: URL, file: IO[bytes]) -> bool:
        """False while the plan is unfinished."""
        async with session.get(url, headers=self._login, allow_redirects=False) as reply:
            if reply.status not in (301, 302, 303, 307, 308):
                return await _save(reply, file)
            # A signed link breaks if it is spelled otherwise.
            link = reply.headers.get("Location", "")
            target = URL(link, encoded=True) if "://" in link else url.join(URL(link, encoded=True))
        if not _safe(str(target)):
            raise Unjudged("the plan's redirect does not lead to an https address")
        async with session.get(target, allow_redirects=False) as reply:
            return await _save(reply, file)

    async def report(self, session: ClientSession, verdict: Verdict, *, failed: bool) -> bool:
        """Say whether the service took the result. If it refuses the details, it still gets the status."""
        findings = sorted(verdict.findings, key=lambda each: _GRAVEST_FIRST.index(each.severity))
        status = {"status": "failed" if failed else "passed"}
        plain = {"attributes": status | {"message": _message(findings, verdict.notes, failed=failed)}}
        results: list[dict[str, Any]] = [plain, {"attributes": status}]
        if self.takes_outcomes and findings:  # the list may not be empty
            outcomes = [_outcome(*each) for each in enumerate(findings[:MOST_OUTCOMES], 1)]
            results.insert(0, plain | {"relationships": {"outcomes": {"data": outcomes}}})
        for result in results:
            if (answer := await self._send(session, result)) not in _REFUSED_CONTENT:
                return answer is not None and answer < 300
        return False

    async def _send(self, session: ClientSession, result: dict[str, Any]) -> int | None:
        """The status of the reply, or None if the service stayed away or busy."""
        headers = self._login | {"Content-Type": "application/vnd.api+json"}
        options: dict[str, Any] = {"headers": headers, "allow_redirects": False, "timeout": ClientTimeout(30)}
        body = json.dumps({"data": {"type": "task-results", **result}})
        for pause in range(1, _TRIES + 1):
            with suppress(ClientError, TimeoutError):
                async with session.patch(self.callback, data=body, **options) as reply:
                    if reply.status != 429 and reply.status < 500:
                        return reply.status
            await asyncio.sleep(pause)
        return None


def _message(findings: Sequence[Finding], notes: Sequence[str], *, failed: bool) -> str:
    counts = (counted(sum(each.severity == word for each in findings), word) for word in _GRAVEST_FIRST[:2])
    gravest = f": {_line(findings[0].summary)}. Fix: {_line(findings[0].fix)}" if failed else ""
    return ". ".join(filter(None, [", ".join(counts) + gravest, " ".join(notes)]))


def _outcome(number: int, finding: Finding) -> dict[str, Any]:
    return {
        "type": "task-result-outcomes",
        "attributes": {
            "outcome-id": f"{finding.rule}-{number}",
            "description": _line(finding.summary),
            "body": "\n".join([markdown.heading(finding), "", *markdown.evidence(finding)]),
            "tags": {"Severity": [{"label": finding.severity, "level": finding.severity}]},
        },
    }


def _line(text: str) -> str:
    return " ".join(text.split())[:240]


async def _save(reply: ClientResponse, file: IO[bytes]) -> bool:
    if reply.status == 429 or reply.status >= 500:
        reply.raise_for_status()
    if reply.status not in (200, 204):
        raise Unjudged(f"the request for the plan was answered with status {reply.status}")
    file.seek(0)
    file.truncate()
    async for chunk in reply.content.iter_chunked(2**16):
        file.write(chunk)
        if file.tell() > MAX_PLAN_BYTES:
            raise Unjudged(f"it is larger than the limit of {MAX_PLAN_BYTES // 2**20} MiB")
    file.flush()
    return reply.status == 200


def _safe(text: object) -> URL | None:
    """An https address with no user in it, or an http one on loopback."""
    with suppress(ValueError, TypeError):
        url = URL(text)  # type: ignore[arg-type]
        if url.host and not url.user and not url.password and url.port and url.scheme in ("http", "https"):
            is_safe = url.scheme == "https" or url.host == "localhost" or ip_address(url.host).is_loopback
            return url if is_safe else None
    return None
