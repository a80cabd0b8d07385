"""Fixtures for the lab, and the settings of every test run."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.lab.layout import Lab
from tests.support.environment import isolate

pytest.register_assert_rewrite("tests.importing.promise", "tests.roll.chaos", "tests.stacks.bundled")
isolate()
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

collect_ignore = ["guests"]  # they need root, and `make test-guests` names them

RUNNING_LAB = "HOSTSPREAD_LAB"  # the state folder of a lab to use, instead of starting one
SHARED_LAB = pytest.StashKey[tuple[str, int]]()  # this run's state folder, and the process that owns it


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.stash[SHARED_LAB] = config.workerinput["shared_lab"]
    else:
        state = tempfile.mkdtemp(prefix="hostspread-lab-")
        config.stash[SHARED_LAB] = state, os.getpid()
        config.add_cleanup(lambda: remove_lab(Path(state)))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["shared_lab"] = node.config.stash[SHARED_LAB]


def remove_lab(state):
    from tests.lab import processes

    processes.stop(state)
    shutil.rmtree(state)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"lab", "own_lab"} & set(item.fixturenames):
            item.add_marker("lab")
        if item.get_closest_marker("lab") and sys.platform != "linux":
            item.add_marker(pytest.mark.skip(reason="the lab needs Linux"))
    # The long tests go first, so that a parallel run does not end with one worker busy.
    items.sort(key=lambda item: ("own_lab" not in item.fixturenames, not item.get_closest_marker("lab")))


@pytest.fixture(scope="session")
def lab(pytestconfig):
    """The default topology, shared by every worker. Change nothing in it outside your own project."""
    from tests.lab import control, processes

    if state := os.environ.get(RUNNING_LAB):
        if not processes.running(Path(state)):
            pytest.fail(f"{RUNNING_LAB} is {state}, but no lab is running there.", pytrace=False)
        return Lab.load(Path(state).resolve())
    state, owner = pytestconfig.stash[SHARED_LAB]
    with FileLock(Path(state, "lock")):  # the first worker to get here starts it
        if not processes.running(Path(state)):
            control.start(Path(state), owner=owner)
    return Lab.load(Path(state).resolve())


@pytest.fixture
def project(lab):
    """A fresh project on the shared lab, emptied afterwards."""
    from tests.support.project import new_project

    with new_project(lab) as project:
        yield project


@pytest.fixture(scope="session")
def own_lab():
    """`with own_lab(topology, without=OPTIONAL) as lab` runs a lab to change as you like."""
    from tests.lab import control

    return control.temporary


@pytest.fixture
def proxy(project):
    """A proxy in front of the lab, to count the project's requests or make them fail."""
    from tests.support.proxy import fault_proxy

    with fault_proxy(project) as proxy:
        yield proxy
