"""What `roll` and `repair` share: their flags, and the question before the first step."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from typing import TextIO

from hostspread.cli import flags, report
from hostspread.cli.flags import seconds, whole_number
from hostspread.cli.run_views import JsonView, TextView
from hostspread.findings import input_error
from hostspread.maintenance.reports import RunReport
from hostspread.maintenance.stops import Interrupted
from hostspread.terraform.binary import stop_signals

_COMMANDS = {
    "--ready": "a shell command that passes for a member that serves, whatever its version; "
    "it gets the member in $HOSTSPREAD_NAME, $HOSTSPREAD_IP and others. Each of these flags beats a pool's "
    "own policy",
    "--health": "one that must pass for each changed member; it may test for the new version",
    "--before": "one to run before a member goes down, such as a switchover; if it fails, the member stays",
    "--after": "one to run when the member serves again",
}


def add_arguments(parser: ArgumentParser) -> None:
    add, repeatable = parser.add_argument, partial(parser.add_argument, action="append", default=[])
    add("--auto-approve", action="store_true", help="do not ask before the first step")
    add("--dry-run", action="store_true", help="show the steps, and change nothing")
    add("--format", choices=("text", "json"), default="text", help="json prints one event on each line")
    for flag, meaning in _COMMANDS.items():
        add(flag, metavar="COMMAND", help=meaning)
    repeatable("--last", metavar="NAME", help="keep this server, such as a leader, for the end; repeatable")
    repeatable("--replace", metavar="NAME", help="replace this server, with no edit; repeatable")
    repeatable("--fenced", metavar="HOST", help="the operator says that this host is powered off; repeatable")
    meaning = "for each command, and for each member to serve again; default: 300"
    add("--time-limit", type=seconds, default=300, metavar="SECONDS", help=meaning)
    meaning = "the pause after a member has left its load balancers; default: 5"
    add(
        "--drain-seconds",
        type=partial(whole_number, "seconds", 0, 86400),
        default=5,
        metavar="N",
        help=meaning,
    )
    meaning = "go on with no lock and no record, on a cloud that refuses tags on ports"
    add("--no-record", dest="record", action="store_false", help=meaning)
    flags.add_terraform(parser)
    flags.add_guard_options(parser)
    report.add_waivers(parser)
    flags.add_cloud(parser)


def attend(
    work: Callable[..., RunReport], arguments: Namespace, last_words: Callable[[RunReport], str | None]
) -> int:
    """Call `roll` or `repair` with the flags that they share, and show what it does."""
    for number in stop_signals():
        signal.signal(number, signal.default_int_handler)
    view = JsonView(arguments) if arguments.format == "json" else TextView(arguments, last_words)

    def approve(proposal: RunReport) -> bool:
        view.show_steps(proposal)
        return arguments.auto_approve or ask(sys.stderr if arguments.format == "json" else sys.stdout)

    try:
        result = work(
            ready=arguments.ready,
            health=arguments.health,
            before=arguments.before,
            after=arguments.after,
            replace=arguments.replace,
            last=arguments.last,
            fenced=arguments.fenced,
            time_limit=arguments.time_limit,
            drain_seconds=arguments.drain_seconds,
            quorum=dict(arguments.quorum),
            allow_destroy=arguments.allow_destroy,
            waivers=dict(arguments.waive),
            record=arguments.record,
            dry_run=arguments.dry_run,
            approve=approve,
            on_event=view.show_event,
            cloud=arguments.os_cloud,
            terraform=arguments.terraform,
            variables=dict(arguments.var),
            var_files=arguments.var_file,
        )
    except KeyboardInterrupt as interrupt:
        so_far = interrupt.report if isinstance(interrupt, Interrupted) else RunReport(findings=())
        view.show_end(so_far, interrupted=True)
        raise
    finally:
        view.stop_progress()
    view.show_end(result)
    return 0 if result.succeeded else 1


def ask(stream: TextIO) -> bool:
    print("Apply these steps? Only 'yes' goes ahead: ", end="", file=stream, flush=True)
    answer = sys.stdin.buffer.readline() if sys.stdin else b""  # there is none if it was closed
    if not (answer and sys.stdin.isatty()):  # a terminal has echoed the line's end
        print(file=stream)
    if not answer:
        summary = "cannot ask for confirmation, as standard input is empty; nothing was changed"
        raise input_error(None, summary, "pass --auto-approve")
    return answer.strip() == b"yes"
