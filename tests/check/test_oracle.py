"""The verdict is exact: it equals that of trying every order and every host."""

import json
import re
from collections import Counter
from random import Random

import pytest

from hostspread import check
from tests.check import oracle
from tests.check.differential.workloads import configuration, random_topology, random_workload
from tests.support.checking import SERVER


def judge(tmp_path, topology, workload):
    (tmp_path / "main.tf.json").write_text(json.dumps(configuration(workload)))
    return check(tmp_path, topology, parallelism=1, time_limit=600)


def cases(seeds, hosts, servers):
    for random in map(Random, seeds):
        yield random_topology(random, hosts), random_workload(random, servers)


@pytest.mark.parametrize(
    ("seeds", "hosts", "servers"),
    [(range(60), 5, 5), pytest.param(range(1000, 1200), 8, 10, marks=pytest.mark.slow)],
)
def test_the_verdict_equals_the_oracles(tmp_path, seeds, hosts, servers):
    seen = Counter()
    for topology, workload in cases(seeds, hosts, servers):
        expected = oracle.verdict(topology, workload)
        assert judge(tmp_path, topology, workload).verdict == expected, (topology, workload)
        seen[expected] += 1
    assert min(seen[verdict] for verdict in ("fits", "may-fail", "impossible")) >= len(seeds) / 10


@pytest.mark.slow
def test_following_the_advice_makes_it_fit(tmp_path):
    followed = Counter()
    for topology, workload in cases(range(200), 6, 6):
        report = judge(tmp_path, topology, workload)
        findings = report.findings if report.verdict == "may-fail" else ()
        fix = next((f.fix.replace(f"{SERVER}.", "") for f in findings if f.rule == "may-strand"), "")
        if not fix.startswith(("make", "pin")):
            continue
        for name, zone in re.findall(r"(s\d) to zone (\w)", fix):
            workload["servers"][name]["zone"] = zone
        for names, first in re.findall(r"make (.+?) depend on (s\d)", fix):
            for name in names.split(", "):
                workload["servers"][name]["after"].append(first)
        assert oracle.verdict(topology, workload) == "fits", fix
        followed[fix.split()[0]] += 1
    assert followed["make"] >= 10
    assert followed["pin"] >= 1


@pytest.mark.slow
def test_counting_clears_no_server_that_the_solver_can_strand(tmp_path, monkeypatch):
    """Roomier clouds with servers on them already, where the oracle would take too long."""
    fitting = 0
    for seed, (topology, workload) in enumerate(cases(range(80), 8, 10)):
        random = Random(seed)
        for host in topology["hosts"].values():
            host |= {key: host[key] * random.randint(2, 5) for key in ("vcpus", "ram_mb", "disk_gb")}
        topology["server_groups"] = {
            name: {"policy": each["policy"], "max_server_per_host": each["most"]}
            for name, each in workload["groups"].items()
        }
        topology["servers"] = [
            {"name": "old", "flavor": "small", "group": name, "host": random.choice(list(topology["hosts"]))}
            for name in workload["groups"]
        ]
        if judge(tmp_path, topology, workload).verdict == "fits":
            fitting += 1
            with monkeypatch.context() as patch:
                patch.setattr("hostspread.placement.scheduler.counting._Counter.clears", lambda *_: False)
                assert judge(tmp_path, topology, workload).verdict == "fits", (topology, workload)
    assert fitting >= 20
