"""Rolls a real etcd cluster through seeded troubles, and holds every run to what it printed."""

import os
import random
import re
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from itertools import cycle, islice

import psutil
from attrs import frozen

from tests.support.commands import TIMEOUT_SECONDS
from tests.support.quorum import run_tags

FAULTS = ["429", "500", "503", "hang", "page"]
TROUBLES = ["sick member", "dead host", "lost reply", "kill roll", "kill terraform", "kill both"]
VALUES = {
    "image": ["linux", "untyped"],
    "flavor": ["m1.small", "m1.medium", "m1.large"],  # only upwards, because a disk cannot shrink
    "user_data": ["one", "two"],
}
MOST_RUNS = 40
HOST_RETURNS_SECONDS = 25  # its guests stay dead, and a request that waits for it goes on
WRITES = {"method": "POST|PUT|DELETE", "service": "nova|neutron|octavia", "path": "^(?!.*lock%3A)"}


@frozen
class Case:
    change: str
    trouble: str  # one of TROUBLES, or one of FAULTS for every kind of request
    seed: int = 0
    at: dict[str, str] | None = None  # the request that sets the trouble off; left out, the seed picks one


class Chaos:
    def __init__(self, cluster, proxy):
        self.cluster, self.proxy, self.guests = cluster, proxy, cluster.project.guests
        self.size = len(cluster.ports)
        self.versions = {change: islice(cycle(values), 1, None) for change, values in VALUES.items()}
        self.process = None

    def survive(self, case):
        """Roll until it finishes, and return what each run printed."""
        self.cluster.declare(**{case.change: next(self.versions[case.change])})
        self.cluster.terraform.init()
        old, runs = self.marks_of_change(case.change), []
        with self.cluster.writing() as record:
            with self.trouble(case, random.Random(case.seed)) as fault:
                status = self.roll(case, old, runs)
                # On a busy machine, a run can stop before it has met the trouble.
                while status and fault and (fault.each_kind or not fault.hits):
                    status = self.roll(case, old, runs)
            while status:
                status = self.roll(case, old, runs)
            self.cluster.recover()
        record.assert_unharmed()
        assert record.writer.acknowledged
        self.cluster.terraform.assert_plans_empty()
        assert len(self.cluster.project.servers()) == self.size
        assert not run_tags(self.cluster.project)
        print(f"{self.size} members, {case}: {len(runs)} runs, {len(record.writer.acknowledged)} writes")
        return runs

    def roll(self, case, old, runs):
        assert len(runs) < MOST_RUNS, runs[-1]
        options = (
            "--auto-approve",
            "--ready",
            self.cluster.ready_command,
            "--time-limit=20",
            "--drain-seconds=1",
        )
        self.process = subprocess.Popen(
            [sys.executable, "-m", "hostspread", "roll", self.cluster.folder, *options],
            env=os.environ | self.proxy.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        runs.append(printed := self.process.communicate(timeout=TIMEOUT_SECONDS)[0])
        status = self.process.returncode
        print(printed)
        if status == -9:
            return status
        assert status in (0, 1) and "Traceback" not in printed, printed
        assert ("error[" in printed, "the plan is empty" in printed) == (status == 1, status == 0), printed
        changed = {name for name, mark in self.marks_of_change(case.change).items() if mark != old[name]}
        if status == 0:
            assert changed == set(old), printed
        elif len(runs) == 1:  # later, a member may have been changed by an earlier run
            assert members_in("Finished", printed) <= changed, printed
            assert members_in("Not changed", printed).isdisjoint(changed), printed
        return status

    def marks_of_change(self, change):
        read = {"image": lambda s: s.image.id, "flavor": lambda s: s.flavor.name, "user_data": lambda s: s.id}
        return {name: read[change](server) for name, server in self.cluster.project.servers().items()}

    @contextmanager
    def trouble(self, case, dice):
        member, fault = dice.randrange(self.size), None
        server, host = self.cluster.server_id(member), self.cluster.host(member)
        at = case.at or WRITES | {"nth": dice.randint(1, 4 * self.size)}
        revival = threading.Timer(HOST_RETURNS_SECONDS, self.guests.revive_hosts)

        def kill_host():
            self.guests.kill_host(host)
            revival.start()

        if case.trouble == "sick member":
            self.guests.make_sick(server)
        elif case.trouble == "dead host":
            between_steps = {"method": "DELETE", "path": "tags/.*rolling", "nth": dice.randint(1, 2)}
            fault = self.proxy.inject(kill_host, after=True, **between_steps if self.size == 3 else at)
        elif case.trouble == "lost reply":
            fault = self.proxy.inject(dice.choice(FAULTS[1:]), after=True, hang_seconds=2, **at)
        elif case.trouble in FAULTS:
            fault = self.proxy.inject(case.trouble, each_kind=True, hang_seconds=1)
        else:
            by_terraform = {"agent": "Terraform", "nth": dice.randint(1, self.size), "service": "nova"}
            at = at if case.at or case.trouble == "kill roll" else WRITES | by_terraform
            fault = self.proxy.inject(lambda: self.kill(case.trouble), after=True, **at)
        try:
            yield fault
        finally:
            revival.cancel()
            if revival.is_alive():
                revival.join()
            self.proxy.clear()
            self.guests.revive_hosts()
            self.guests.heal(server)
        assert fault is None or fault.hits, "the trouble never came"
        if fault and fault.each_kind:
            print(f"{case.trouble} struck {len(fault.struck)} kinds of request")

    def kill(self, whom):
        roll = psutil.Process(self.process.pid)
        terraform = roll.children(recursive=whom == "kill both")
        for process in {"kill roll": [roll], "kill terraform": terraform}.get(whom, [roll, *terraform]):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def members_in(heading, printed):
    line = next((each for each in printed.splitlines() if each.startswith(heading)), "")
    return {f"test-{name}" for name in re.findall(r"db-\d", line)}
