"""`hostspread check`."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from attrs import asdict

from hostspread.cli import flags, report
from hostspread.findings import counted
from hostspread.findings.waivers import waive
from hostspread.model.inventory import DEFAULT_QUOTAS
from hostspread.model.survival import Survival
from hostspread.operations.check import check
from hostspread.operations.check.report import CheckReport
from hostspread.placement.quota import MEMBERS, QuotaNeed
from hostspread.placement.verdict import StackReport, verdict_of

_POOLS_SHOWN = 20


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "target",
        metavar="TARGET",
        help=(
            "cdktf.out, a folder of Terraform files, one .tf.json file, or a plan from `terraform show -json`"
        ),
    )
    parser.add_argument("--inventory", metavar="FILE", help="the cloud; without one, the verdict is unknown")
    parser.add_argument(
        "--parallelism", metavar="N", type=int, default=10, help="as you give it to Terraform; default: 10"
    )
    parser.add_argument(
        "--time-limit",
        metavar="SECONDS",
        type=float,
        help="for the search in each stack; default: 10, or 2 for more than 100 servers",
    )
    parser.add_argument(
        "--brief", action="store_true", help="print only what fails, and a line for each stack"
    )
    parser.add_argument(
        "--require", choices=("fits",), help="exit with 1 on any other verdict, whatever is waived"
    )
    flags.add_terraform(parser)
    flags.add_quorum(parser)
    report.add_arguments(parser)


def run(arguments: Namespace) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy starts faster, and no matrix is multiplied
    result = check(
        arguments.target,
        arguments.inventory,
        parallelism=arguments.parallelism,
        time_limit=arguments.time_limit,
        quorum=dict(arguments.quorum),
        variables=dict(arguments.var),
        variable_files=arguments.var_file,
        terraform=arguments.terraform,
    )
    if arguments.brief and arguments.format == "text":
        status = _briefly(result, arguments)
    else:
        status = report.report(
            result.findings,
            arguments,
            data=asdict(result),
            opening=[line for stack in result.stacks for line in ("", *_summary(stack))][1:],
            closing=f"verdict: {result.verdict}",
        )
    return status if arguments.require in (None, result.verdict) else 1


def _briefly(result: CheckReport, arguments: Namespace) -> int:
    findings = waive(result.findings, report.waivers(arguments))
    report.print_findings(
        each
        for each in findings
        if report.exit_status([each], arguments) or arguments.require not in (None, verdict_of([each]))
    )
    for stack in result.stacks:
        own = [
            f for f in findings if len(result.stacks) == 1 or (f.place or "").partition(": ")[0] == stack.name
        ]
        warnings = counted(sum(each.severity == "warning" for each in own), "warning")
        print(
            report.printable(f"{stack.name}: {stack.verdict}, {counted(stack.servers, 'server')}, {warnings}")
        )
    return report.exit_status(findings, arguments)


def _summary(stack: StackReport) -> Iterator[str | report.Table]:
    yield f"{stack.name}: {stack.verdict}, {counted(stack.servers, 'server')}"
    if stack.not_judged:
        yield f"  not judged: {', '.join(stack.not_judged)}"
    if stack.hosts_needed:
        zones = ", ".join(f"{each.zone} {each.to_boot} ({each.to_move})" for each in stack.hosts_needed)
        yield f"  hosts needed (to allow moves): {zones}"
    for service in "nova", "neutron", "cinder", "octavia":
        if amounts := _amounts([need for need in stack.quotas if need.name.startswith(service)]):
            yield f"  {service} quota: {amounts}"
    if pools := [pool for pool in stack.pools if pool.members > 1]:
        heading = ["pool", "members", "quorum", "left if a host fails", "left if a zone fails"]
        yield report.Table(heading, list(map(_row, pools[:_POOLS_SHOWN])))
    if len(pools) > _POOLS_SHOWN:
        yield f"  and {len(pools) - _POOLS_SHOWN} more pools, which --format json lists"


def _amounts(needs: list[QuotaNeed]) -> str:
    shown = {
        need.name.partition(".")[2]: need
        for need in sorted(needs, key=lambda need: need.total if need.name == MEMBERS else -1)
        if need.name in DEFAULT_QUOTAS and (need.place is None or need.name == MEMBERS)
    }
    return ", ".join(f"{name} {_amount(need)}" for name, need in shown.items())


def _amount(need: QuotaNeed) -> str:
    if not need.complete:
        return "unknown"
    notes = [f"{need.net:+}"] if need.net != need.total and not need.place else []
    notes += [f"peak {need.total - need.net + need.peak}"] if need.peak > max(need.net, 0) else []
    return f"{need.total} ({', '.join(notes)})" if notes else str(need.total)


def _row(pool: Survival) -> list[object]:
    left = [
        f"{n}, {'holds' if n >= pool.needed else 'down'}"
        for n in (pool.after_host_loss, pool.after_zone_loss)
    ]
    return [pool.name, pool.members, pool.needed, *left]
