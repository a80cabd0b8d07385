"""Reads what Terraform prints with `-json`."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

from attrs import define, field

REQUEST_SECONDS = 10
"""How long an interrupt waits for a request that may be on its way. The provider abandons one when it is
interrupted, and a server that Nova then builds is in no state file."""
_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_LAST_LINES = 20


@define
class ApplyLog:
    """Follows the log of an apply."""

    _log: IO[bytes]
    _progress: Callable[[str], None]
    _unread: bytes = b""
    _started: dict[str, float] = field(factory=dict)
    _last_event: float = 0

    def read(self) -> bool:
        """Show what is new, and say whether a request that creates or changes something may be on its way."""
        now = time.monotonic()
        lines, _, self._unread = (self._unread + self._log.read()).rpartition(b"\n")
        for message in messages(lines.decode("utf-8", "replace")):
            if message["type"] in ("apply_start", "apply_progress", "apply_complete", "apply_errored"):
                address = message["hook"]["resource"]["addr"]
                with suppress(OSError):
                    self._progress(message["@message"].partition(" [id=")[0])
                if message["type"] == "apply_start" and message["hook"]["action"] != "delete":
                    self._started[address] = now
                elif message["type"] != "apply_progress":
                    self._started.pop(address, None)
                    self._last_event = now
        between_two = now < self._last_event + 0.5
        return between_two or any(now < started + REQUEST_SECONDS for started in self._started.values())


def messages(output: str) -> Iterator[dict[str, Any]]:
    for line in output.split("\n"):
        with suppress(ValueError):  # a remote run mixes in plain text
            if isinstance(message := json.loads(line), dict) and "type" in message:
                yield message


def created_ids(output: str) -> dict[str, str]:
    """By address. A remote run may print none."""
    hooks = (message["hook"] for message in messages(output) if message["type"] == "apply_complete")
    created = (each for each in hooks if each["action"] == "create")
    return {each["resource"]["addr"]: each.get("id_value", "") for each in created}


def plain_errors(output: str) -> list[str]:
    """A remote run prints its errors as they came, and not as JSON."""
    lines = (_COLOURS.sub("", line) for line in output.splitlines() if not line.startswith("{"))
    said = [text for line in lines if (text := line.strip("│╷╵ \r"))]
    return said[next((n for n, line in enumerate(said) if line.startswith("Error")), -_LAST_LINES) :]


def remote_run(output: str) -> str | None:
    """The page of the run, if Terraform Cloud or its like is doing the work."""
    found = re.search(r"https://\S+/runs/run-\w+", output)
    return found[0] if found else None


def diagnostics(output: str) -> Iterator[str]:
    for message in messages(output):
        if (found := message.get("diagnostic")) and found["severity"] == "error":
            source = found.get("range")
            place = found.get("address") or (source and f"{source['filename']}:{source['start']['line']}")
            yield ": ".join(filter(None, (place, " ".join(found["summary"].split()))))
            yield from filter(str.strip, found.get("detail", "").splitlines())
