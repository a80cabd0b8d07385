"""Input at each stated limit is read, and input past it is refused, both within a cap on memory and time."""

import json
import sys

import pytest

from hostspread.files import limits
from hostspread.formats.inputs import MAX_SERVERS
from tests.formats.deckhouse import writing as deckhouse
from tests.formats.kubernetes.writing import FLAGS, HOST, term, workload
from tests.formats.openmcf.writing import instance
from tests.support.commands import run

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs `ulimit -v`")]

CAPS = "ulimit -v 1048576 && ulimit -t 120"  # KiB and seconds of CPU; the second only ends a hang
READ = "missing-node"
"""Node wants more address space than the cap, so it is hidden. To ask for it, all else must have passed."""


def documents(items):
    return "\n---\n".join(map(json.dumps, items))


def padded(text):
    """A workload, and a document that is skipped."""
    return f"{json.dumps(workload())}\n---\n{text}\n"


def nested(depth, inner):
    return "[" * depth + inner + "]" * depth


def aliased(levels):
    return "\n".join(["a0: &a0 x", *(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10}]" for n in range(1, levels + 1))])


def selecting_each_other(count):
    return documents(workload(f"w{n}", 1, apart=[term(HOST, labelSelector={})]) for n in range(count))


CASES = {
    "bytes at": (lambda: padded("x" * (limits.MAX_TEXT_BYTES - 1000)), READ),
    "bytes past": (lambda: padded("x" * limits.MAX_TEXT_BYTES), "too-large"),
    "values and depth at": (lambda: padded(nested(limits.MAX_DEPTH, "x," * (limits.MAX_VALUES - 200))), READ),
    "values past": (lambda: padded("- x\n" * 5_000_000), "too-large"),
    "documents past": (lambda: "---\n" * 5_000_000, "too-large"),
    "depth past": (lambda: "[" * 10_000_000, "too-deep"),
    "aliases at": (lambda: padded(aliased(5)), READ),
    "aliases past": (lambda: padded(aliased(40)), "too-large"),
    "replicas at": (lambda: documents([workload(replicas=MAX_SERVERS)]), READ),
    "replicas past": (lambda: documents([workload(replicas=10**20)]), "too-many-servers"),
    "selectors at": (lambda: selecting_each_other(2200), READ),
    "selectors past": (lambda: selecting_each_other(MAX_SERVERS), "too-large"),
    "instances at": (lambda: documents(instance(f"i{n}") for n in range(MAX_SERVERS)), READ),
    "instances past": (
        lambda: documents(instance(f"i{n}") for n in range(MAX_SERVERS + 1)),
        "too-many-servers",
    ),
    "masters past": (
        lambda: deckhouse.config(masterNodeGroup=deckhouse.masters(replicas=10**20)),
        "too-many-servers",
    ),
}


def capped_synth(path, *flags):
    command = [sys.executable, "-m", "hostspread", "synth", path, *flags]
    return run(
        "/bin/sh", "-c", f'{CAPS} && exec "$@"', "sh", *command, cwd=path.parent, env={"PATH": ""}, status=2
    )


@pytest.mark.parametrize("case", CASES)
def test_a_limit_holds_under_the_caps(tmp_path, case):
    write, rule = CASES[case]
    (path := tmp_path / "in.yaml").write_text(text := write())
    stderr = capped_synth(path, *FLAGS if "StatefulSet" in text else ()).stderr
    assert f"error[{rule}]" in stderr
    assert "not enough memory" not in stderr
