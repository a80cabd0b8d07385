"""The engine's safeguards, on servers that run on the lab, with actions that the tests supply."""

import pytest
from attrs import evolve

from hostspread.cloud.nova import Nova
from hostspread.model.outage import Outage
from hostspread.model.server import ServerChange
from hostspread.operations.roll.engine import Account, Engine, Settings, Step, Waiter, waiting
from hostspread.operations.roll.stops import Stopped
from tests.support.etcd import etcd_cluster
from tests.support.waiting import wait_for

FIRST, SECOND, THIRD = (f"test-db-{number}" for number in range(3))


class Run:
    """One run that takes `names` down in turn. `seconds` is short only where it is meant to run out."""

    def __init__(self, project, *names, act=lambda: None, seconds=300, **settings):
        def member(server):
            outage = Outage(address=server.name, harm="rebuilt", cause="a test asks for it")
            return evolve(
                server,
                address=server.name,
                change=ServerChange(outages=(outage,) if server.name in names else ()),
            )

        servers = {each.name: member(each) for each in Nova(project.cloud).project().servers.values()}
        self.account, self.said, self.findings = Account(), [], []
        waiter = Waiter(self.said.append, seconds)
        engine = Engine(
            project.cloud, servers.values(), Settings(seconds=seconds, **settings), waiter, self.account
        )
        try:
            engine.run([Step(servers=(servers[name],)) for name in names], lambda _: act)
            self.findings = engine.conclude()
        except Stopped as stopped:
            self.findings = stopped.findings
        self.rules = [finding.rule for finding in self.findings]


def backends(project):
    balancers = project.cloud.load_balancer
    return sorted(
        member.is_admin_state_up for pool in balancers.pools() for member in balancers.members(pool)
    )


def test_each_safeguard_holds_and_a_rerun_restores_what_was_left(project, tmp_path, monkeypatch):
    monkeypatch.setattr(waiting, "BRIEF_SECONDS", 4)
    with etcd_cluster(project, tmp_path, balancer=True) as cluster, cluster.unharmed() as record:
        guests, log, ready = project.guests, tmp_path / "log", cluster.ready_command
        hooks = {hook: f'echo {hook} "$HOSTSPREAD_NAME" >> {log}' for hook in ("before", "after")}

        def balancer_is_content():
            balancers = project.cloud.load_balancer
            return all(pool.operating_status == "ONLINE" for pool in balancers.pools())

        wait_for(balancer_is_content, "every member to be ONLINE")
        refused = Run(project, FIRST, before="echo no standby; false")
        assert refused.rules == ["hook-failed"] and "no standby" in refused.findings[0].details
        assert not record.events() and backends(project) == [True] * 3

        def killed():
            assert project.servers()[FIRST].status == "SHUTOFF" and backends(project) == [False, True, True]
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            Run(project, FIRST, act=killed, **hooks)
        assert Run(project, ready=ready, **hooks).rules == [] and backends(project) == [True] * 3
        assert log.read_text() == f"before {FIRST}\nafter {FIRST}\n"

        guests.make_sick(cluster.server_id(2))
        earlier = len(record.events())
        for test in ({"ready": ready}, {"health": ready}):
            refused = Run(project, FIRST, THIRD, **test)
            assert refused.rules == ["too-few-up"] and refused.account.waiting == [FIRST, THIRD]
        assert Run(project, ready=ready).rules == ["not-ready"] and len(record.events()) == earlier
        wait_for(lambda: not balancer_is_content(), "the balancer to notice")
        assert Run(project).rules == ["member-left-down"]

        guests.heal(cluster.server_id(2))
        cluster.wait_until_whole()
        wait_for(balancer_is_content, "every member to be ONLINE")
        falls_ill = f"test $HOSTSPREAD_NAME != {SECOND} || test -e {tmp_path}/well"
        (tmp_path / "well").touch()
        stopped = Run(project, SECOND, THIRD, act=(tmp_path / "well").unlink, ready=falls_ill, seconds=5)
        assert stopped.rules == ["not-ready"] and list(stopped.account.begun) == [SECOND]
        assert backends(project) == [False, True, True]
        guests.make_sick(cluster.server_id(1))
        assert Run(project, seconds=5).rules == ["not-online"]
        guests.heal(cluster.server_id(1))
        assert Run(project, health=falls_ill, seconds=5).rules == ["health-failed"]
        assert Run(project, ready=ready).rules == []

        def loses_the_reply():
            raise Stopped.by("terraform-failed", "the reply was lost", "run it again")

        account = Run(project, SECOND, THIRD, act=loses_the_reply, ready=ready).account
        assert account.waiting == [THIRD] and "may or may not have its change" in account.begun[SECOND]

        guests.kill_host(cluster.host(0))
        monkeypatch.setattr(waiting, "CLOUD_SECONDS", 3)
        assert Run(project, FIRST, act=pytest.fail, seconds=3).rules == ["not-shut-down"]
