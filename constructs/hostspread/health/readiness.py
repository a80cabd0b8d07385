"""Runs each pool's `ready` test on its members."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import evolve, frozen

from hostspread.access.commands import Call, run_commands
from hostspread.findings import Finding, new_finding
from hostspread.model.command import Command
from hostspread.model.pool import Pool
from hostspread.model.project import Project
from hostspread.model.server import Server
from hostspread.projects.stack_folder import StackFolder, find_policy, part
from hostspread.terraform.resource_types import SERVER

_PAUSE_SECONDS = 2


@frozen
class Outcome:
    command: Command
    failure: Sequence[str] = ()
    """How it ended and the last that it printed. It is empty if the test passed."""


Outcomes = Mapping[str, Outcome]
"""By the key of each server that was tested."""


@frozen(kw_only=True)
class ReadyTests:
    stacks: Sequence[StackFolder]
    flag: Command | None
    """It beats every policy."""
    seconds: float

    def run(self, pools: Sequence[Pool], everyone: Sequence[Server]) -> Outcomes:
        """Test the members that the cloud says are up. `everyone` holds any bastion."""
        calls: dict[str, Call] = {}
        for pool in sorted(pools, key=lambda each: each.kind != "pool"):  # that names the truest peers
            for member in pool.members:
                if member.live.up and (command := self._command(member)):
                    calls.setdefault(member.address, Call(command, member, pool.members))
        failures = run_commands(list(calls.values()), everyone, self.seconds) if calls else {}
        if failures:  # one failure may be no more than an election
            time.sleep(_PAUSE_SECONDS)
            failures = run_commands([calls[address] for address in failures], everyone, self.seconds)
        return {call.server.key: Outcome(call.command, failures.get(at, ())) for at, call in calls.items()}

    def _command(self, member: Server) -> Command | None:
        if self.flag or not (found := find_policy(self.stacks, member)):
            return self.flag
        stack, policy = found
        return stack.command(policy, "ready")

    def blind_spots(self, servers: Iterable[Server]) -> Iterator[Finding]:
        """Say which of the given stacks' pools nothing tests, and which stacks are not here at all."""
        servers, given = list(servers), {stack.name for stack in self.stacks}
        untested = {
            f"{each.intent.stack}/{each.intent.pool}"
            for each in servers
            if each.intent and each.intent.stack in given and not self._command(each)
        }
        if untested:
            summary = f"these pools have no ready test: {', '.join(sorted(untested))}"
            yield new_finding("limited-view", summary, "give each an UpdatePolicy(ready=…), and synthesize")
        present = {server.stack for server in servers}
        for stack in self.stacks:
            if stack.name not in present and part(stack.configuration, "resource", SERVER):
                summary = f"the stack {stack.name} declares servers, and these credentials see none of them"
                fix = "deploy it, use the credentials of its project, or name only the stack that you mean"
                yield new_finding("server-missing", summary, fix, f"stack {stack.name}")


def as_tests_see(project: Project, outcomes: Outcomes) -> Project:
    failed = (server for key, server in project.servers.items() if key in outcomes and outcomes[key].failure)
    return project.with_servers(evolve(each, live=evolve(each.live, failed_test="ready")) for each in failed)


def judge_tests(project: Project, outcomes: Outcomes) -> Iterator[Finding]:
    for key, server in project.servers.items():
        if key in outcomes and (outcome := outcomes[key]).failure:
            yield new_finding(
                "server-down",
                f"{server.name} does not pass {outcome.command}",
                "look at its service; if the server does not answer at all, its host may be dead",
                f"server {server.id}",
                outcome.failure,
                severity="warning",
            )
