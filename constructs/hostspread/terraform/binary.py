"""Runs Terraform or OpenTofu in one folder, in such a way that an interrupt costs no state."""

import math
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from attrs import field, frozen

from hostspread.files import parse_json
from hostspread.findings import input_error
from hostspread.model.server import Server
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.groups import Groups
from hostspread.terraform.index import Index
from hostspread.terraform.log import ApplyLog, created_ids, diagnostics, plain_errors, remote_run
from hostspread.terraform.mirror import mirrored
from hostspread.terraform.plan import parse_plan, parse_state
from hostspread.terraform.servers import read_servers

HOLD_SECONDS = 30
"""How long an interrupt waits for requests that may be on their way."""
NO_ANSWER = "it got no answer"
_NO_VARIABLES = "flag provided but not defined: -var", "set variables when applying a saved plan"
_PASSING = re.compile(
    r"but got (200|429|5\d\d) instead|invalid character '<'|\bEOF\b|connection (reset|refused)"
    rf"|server closed|broken pipe|i/o timeout|handshake timeout|{NO_ANSWER}"
)
"""The provider's words for a failure of the network, a proxy or a busy service."""

Progress = Callable[[str], None]


class TerraformError(Exception):
    def __init__(self, program: str, command: str, lines: Sequence[str]) -> None:
        super().__init__(program, command, lines)
        self.program, self.command, self.lines = program, command, tuple(lines)

    @property
    def said(self) -> str:
        """In one line, as Terraform wraps its own."""
        return " ".join(" ".join(self.lines).split())

    @property
    def may_pass(self) -> bool:
        return bool(_PASSING.search(self.said))

    @property
    def locked(self) -> bool:
        """Whether another run holds the state."""
        return "state lock" in self.said


@frozen
class SavedPlan:
    path: Path
    plan: Deployment
    empty: bool
    remote: bool = False
    """Whether Terraform Cloud, or its like, has made it."""


@frozen(kw_only=True)
class Terraform:
    program: str
    folder: Path
    scratch: Path
    """Saved plans hold secrets, so they go in a private folder that does not last."""
    variables: Sequence[str] = ()
    """`-var` and `-var-file` options."""
    environment: Mapping[str, str] = field(factory=dict)
    starts_in: Path | None = None
    """Terraform looks for providers where it starts, and a version manager for the program to run."""
    progress: Progress = print
    lock_seconds: float = 0
    """How long to wait for the state. The Terraform of a run that was killed may still be at work."""
    silence_seconds: float = math.inf
    """A plan that prints nothing for this long is interrupted, as the provider's requests never time out."""
    most_seconds: float = math.inf
    """Any run is killed after this long. Only for a copy that has no state to lose."""
    _without_variables: set[str] = field(factory=set, init=False)

    def init(self) -> None:
        self._run_with_variables("init", "-input=false", "-no-color")

    def plan(
        self,
        targets: Iterable[str] = (),
        replace: Iterable[str] = (),
        edited: Mapping[str, str] | None = None,
        *,
        refresh: bool = True,
    ) -> SavedPlan:
        """`edited` gives, by name, files to plan in place of the folder's own. A saved plan carries them."""
        path = self.scratch / "plan"
        options = ["-input=false", "-json", "-detailed-exitcode", f"-out={path}", self._lock, *self.variables]
        options += [*(f"-target={each}" for each in targets), *(f"-replace={each}" for each in replace)]
        if not refresh:
            options.append("-refresh=false")
        with mirrored(self.folder, self.scratch, edited) if edited else nullcontext(self.folder) as folder:
            status, output = self._run("plan", *options, fine=(0, 2), folder=folder)
        plan = parse_plan(self._show(str(path)), "the plan")
        return SavedPlan(path, plan, empty=status == 0, remote=bool(remote_run(output)))

    def apply(self, saved: SavedPlan, *, in_turn: bool = False) -> dict[str, str]:
        """Return the ids of what it has created, as far as its log tells."""
        options = ["-input=false", "-json", self._lock]
        if in_turn and not saved.remote:  # a remote run refuses it
            options.append("-parallelism=1")
        return created_ids(self._run_with_variables("apply", *options, str(saved.path)))

    def run(self, command: str, *options: str) -> str:
        return self._run(command, *options)[1]

    def adopt(self, address: str, id: str) -> None:
        self._run("import", "-input=false", "-no-color", self._lock, *self.variables, address, id)

    def forget(self, addresses: Iterable[str]) -> None:
        """Take these out of the state, and leave them in the cloud."""
        backup = f"-backup={self.scratch / 'backup'}"  # or else a copy of the state is left beside it
        self._run_with_variables("state rm", self._lock, backup, *addresses)

    def outputs(self) -> dict[str, object]:
        """Those that are not sensitive."""
        found = parse_json(self._run_with_variables("output", "-json"), f"{self.program} output")
        return {name: output["value"] for name, output in found.items() if not output["sensitive"]}

    def state(self) -> Index:
        return Index(parse_state(self._show(), "the state"))

    def servers(self) -> list[Server]:
        """Those in the state."""
        index = self.state()
        return [server for _, server in read_servers(index, Groups(index))]

    @property
    def _lock(self) -> str:
        return f"-lock-timeout={self.lock_seconds:.0f}s"

    def _show(self, *path: str) -> Any:
        return parse_json(self._run_with_variables("show", "-json", *path), f"{self.program} show")

    def _run_with_variables(self, command: str, *options: str) -> str:
        """Ephemeral variables are needed again by `apply`, and those of state encryption by every command.

        A release that has no such use for them refuses the options before it does anything.
        """
        if self.variables and command not in self._without_variables:
            try:
                return self._run(command, *self.variables, *options)[1]
            except TerraformError as error:
                if not any(words in error.said for words in _NO_VARIABLES):
                    raise
                self._without_variables.add(command)
        return self._run(command, *options)[1]

    def _run(
        self, command: str, *options: str, fine: Sequence[int] = (0,), folder: Path | None = None
    ) -> tuple[int, str]:
        # Output goes to files and the process has its own session, so it outlives us and our terminal.
        out, err = self.scratch / "stdout", self.scratch / "stderr"
        with out.open("wb") as stdout, err.open("wb") as stderr, out.open("rb") as log, _caught() as signals:
            process = subprocess.Popen(
                [self.program, f"-chdir={folder or self.folder}", *command.split(), *options],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                env={**os.environ, "TF_IN_AUTOMATION": "1", **self.environment},
                cwd=self.starts_in,
                start_new_session=True,
            )
            limit = self.silence_seconds if command in ("plan", "test") else math.inf
            operations = ApplyLog(log, self.progress) if command == "apply" else None
            hung = self._attend(process, operations, signals, lambda: _age(out) > limit)
        output, errors = (path.read_text("utf-8", "replace") for path in (out, err))
        page = remote_run(output) if command in ("plan", "apply") else None
        if (signals or hung) and page:
            with suppress(OSError):
                self.progress(f"the remote run was not cancelled, and may still go on: {page}")
        if signals:
            raise KeyboardInterrupt
        if hung:
            limit = min(limit, self.most_seconds)
            raise TerraformError(self.program, command, [f"{NO_ANSWER} for {limit:g} s, and was stopped"])
        if process.returncode not in fine:
            lines = list(diagnostics(output)) or (plain_errors(output) if page else [])
            lines += filter(str.strip, errors.splitlines())
            if page:
                lines.append(f"the remote run: {page}")
            raise TerraformError(self.program, command, lines or [_ending(process.returncode)])
        return process.returncode, output

    def _attend(
        self,
        process: "subprocess.Popen[bytes]",
        log: ApplyLog | None,
        signals: list[float],
        hangs: Callable[[], bool],
    ) -> bool:
        """Say whether it hung. Pass on one interrupt only: a second would make it quit without saving."""
        told = passed = hung = False
        deadline = time.monotonic() + self.most_seconds
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
            busy = log and log.read()
            if process.returncode is not None:
                if process.returncode < 0:  # its provider would go on alone
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
                return hung
            if time.monotonic() > deadline:
                hung = True
                process.kill()
            if not passed and hangs():
                passed = hung = True
                process.send_signal(signal.SIGINT)
            if signals and not told:
                told = True
                with suppress(OSError):  # the terminal may be gone
                    self.progress(f"interrupted: waiting for {self.program} to stop and save its state")
            if signals and not passed and (not busy or time.monotonic() > signals[0] + HOLD_SECONDS):
                passed = True
                process.send_signal(signal.SIGINT)


def has_terraform_files(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("*.tf", "*.tf.json", "*.tofu*"))


@contextmanager
def terraform_in(folder: Path, program: str, **options: Any) -> Iterator[Terraform]:
    if not has_terraform_files(folder):
        stacks = sorted(str(path.parent) for path in folder.glob("stacks/*/cdk.tf.json"))
        fix = (
            f"name one stack: {', '.join(stacks)}"
            if stacks
            else "name a folder such as cdktf.out/stacks/NAME, or run this in the folder that has cdktf.json"
        )
        raise input_error(str(folder), "this is not a folder of Terraform files", fix)
    if not shutil.which(program):
        raise input_error(None, f"{program} is not on PATH", "install it, or name another with --terraform")
    with TemporaryDirectory(prefix="hostspread-") as scratch:
        yield Terraform(program=program, folder=folder, scratch=Path(scratch).absolute(), **options)


def stop_signals() -> list[signal.Signals]:
    """Those that ask a run to stop. `nohup` has the hang-up ignored, and it stays so."""
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        return [signal.SIGINT, signal.SIGTERM]
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextmanager
def _caught() -> Iterator[list[float]]:
    """Note when each signal to stop arrives, instead of stopping."""
    times: list[float] = []
    numbers = stop_signals() if threading.current_thread() is threading.main_thread() else []
    usual = {n: signal.signal(n, lambda *_: times.append(time.monotonic())) for n in numbers}
    try:
        yield times
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _ending(status: int) -> str:
    return f"it was killed by signal {-status}" if status < 0 else f"it ended with status {status}"


def _age(file: Path) -> float:
    return time.time() - file.stat().st_mtime
