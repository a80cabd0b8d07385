"""Runs Terraform or OpenTofu in one folder, in such a way that an interrupt costs no state."""

import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from attrs import define, field, frozen

from hostspread.files import parse_json
from hostspread.findings import input_error
from hostspread.terraform.plan import Plan, parse_plan
from hostspread.terraform.state import state_resources

REQUEST_SECONDS = 10
"""How long an interrupt waits for a request that may be on its way. The provider abandons one when it is
interrupted, and a server that Nova then builds is in no state file."""
HOLD_SECONDS = 30
"""How long an interrupt waits in all."""

Progress = Callable[[str], None]


class TerraformError(Exception):
    def __init__(self, program: str, command: str, lines: Sequence[str]) -> None:
        super().__init__(program, command, lines)
        self.program, self.command, self.lines = program, command, tuple(lines)


@frozen
class SavedPlan:
    path: Path
    plan: Plan
    empty: bool


@frozen(kw_only=True)
class Terraform:
    program: str
    folder: Path
    scratch: Path
    """Saved plans hold secrets, so they go in a private folder that does not last."""
    plan_options: Sequence[str] = ()
    environment: Mapping[str, str] = field(factory=dict)
    progress: Progress = print

    def init(self) -> None:
        self._run("init", "-input=false", "-no-color")

    def plan(self, targets: Iterable[str] = ()) -> SavedPlan:
        path = self.scratch / "plan"
        options = [f"-out={path}", *self.plan_options, *(f"-target={target}" for target in targets)]
        status, _ = self._run("plan", "-input=false", "-json", "-detailed-exitcode", *options, fine=(0, 2))
        return SavedPlan(path, parse_plan(self._show(str(path)), "the plan"), empty=status == 0)

    def apply(self, saved: SavedPlan) -> None:
        self._run("apply", "-input=false", "-json", str(saved.path))

    def ids(self) -> dict[str, str]:
        """The id of everything in the state, by address."""
        return {
            each["address"]: each["values"].get("id") for each in state_resources(self._show(), "the state")
        }

    def _show(self, *path: str) -> Any:
        return parse_json(self._run("show", "-json", *path)[1], f"{self.program} show")

    def _run(self, command: str, *options: str, fine: Sequence[int] = (0,)) -> tuple[int, str]:
        # Output goes to files and the process has its own session, so it outlives us and our terminal.
        out, err = self.scratch / "stdout", self.scratch / "stderr"
        with out.open("wb") as stdout, err.open("wb") as stderr, out.open("rb") as log, _caught() as signals:
            process = subprocess.Popen(
                [self.program, f"-chdir={self.folder}", command, *options],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env={**os.environ, "TF_IN_AUTOMATION": "1", **self.environment},
                start_new_session=True,
            )
            self._attend(process, _Operations(log, self.progress) if command == "apply" else None, signals)
        if signals:
            raise KeyboardInterrupt
        output, errors = (path.read_text("utf-8", "replace") for path in (out, err))
        if process.returncode not in fine:
            lines = [*_diagnostics(output), *filter(str.strip, errors.splitlines())]
            raise TerraformError(
                self.program, command, lines or [f"it ended with status {process.returncode}"]
            )
        return process.returncode, output

    def _attend(
        self, process: "subprocess.Popen[bytes]", log: "_Operations | None", signals: list[float]
    ) -> None:
        """Pass on the first interrupt only: a second would make Terraform quit without saving."""
        told = passed = False
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            busy = log and log.read()
            if process.returncode is not None:
                return
            if signals and not told:
                told = True
                with suppress(OSError):  # the terminal may be gone
                    self.progress(f"interrupted: waiting for {self.program} to stop and save its state")
            if signals and not passed and (not busy or time.monotonic() > signals[0] + HOLD_SECONDS):
                passed = True
                process.send_signal(signal.SIGINT)


@contextmanager
def terraform_in(folder: Path, program: str, **options: Any) -> Iterator[Terraform]:
    if not any(folder.glob("*.tf")) and not any(folder.glob("*.tf.json")) and not any(folder.glob("*.tofu*")):
        stacks = sorted(str(path.parent) for path in folder.glob("stacks/*/cdk.tf.json"))
        fix = (
            f"name one stack: {', '.join(stacks)}"
            if stacks
            else "name a folder such as cdktf.out/stacks/NAME"
        )
        raise input_error(str(folder), "this is not a folder of Terraform files", fix)
    if not shutil.which(program):
        raise input_error(None, f"{program} is not on PATH", "install it, or name another with --terraform")
    with TemporaryDirectory(prefix="hostspread-roll-") as scratch:
        yield Terraform(program=program, folder=folder, scratch=Path(scratch).absolute(), **options)


@define
class _Operations:
    """Follows the log of an apply."""

    _log: IO[bytes]
    _progress: Progress
    _unread: bytes = b""
    _started: dict[str, float] = field(factory=dict)
    _last_event: float = 0

    def read(self) -> bool:
        """Show what is new, and say whether a request that creates or changes something may be on its way."""
        now = time.monotonic()
        lines, _, self._unread = (self._unread + self._log.read()).rpartition(b"\n")
        for message in _messages(lines.decode("utf-8", "replace")):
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


def stop_signals() -> list[signal.Signals]:
    """Those that ask a run to stop. `nohup` has the hang-up ignored, and it stays so."""
    hangs_up = signal.getsignal(signal.SIGHUP) != signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * hangs_up]


@contextmanager
def _caught() -> Iterator[list[float]]:
    """Note when each signal to stop arrives, instead of stopping."""
    times: list[float] = []
    usual = {n: signal.signal(n, lambda *_: times.append(time.monotonic())) for n in stop_signals()}
    try:
        yield times
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _messages(output: str) -> Iterator[dict[str, Any]]:
    for line in output.split("\n"):
        with suppress(ValueError):  # a remote run mixes in plain text
            if isinstance(message := json.loads(line), dict) and "type" in message:
                yield message


def _diagnostics(output: str) -> Iterator[str]:
    for message in _messages(output):
        if (found := message.get("diagnostic")) and found["severity"] == "error":
            source = found.get("range")
            place = found.get("address") or (source and f"{source['filename']}:{source['start']['line']}")
            yield ": ".join(filter(None, (place, " ".join(found["summary"].split()))))
            yield from filter(str.strip, found.get("detail", "").splitlines())
