"""`make demo`: on a lab of its own, deploy a stack and audit it; then crowd a group and repair it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.lab import control
from tests.lab.layout import OPTIONAL
from tests.lab.processes import LabError
from tests.support.commands import copy_app
from tests.support.environment import isolate
from tests.support.project import new_project

# Not cdktf.json's own settings, which may by now name a real cloud or workspace.
CONTEXT = {
    "settings": {
        "image": "linux",
        "flavor": "m1.small",
        "zones": ["az1", "az2", "az3"],
        "external_network": "public",
        "ssh_from": ["198.51.100.0/24"],
    },
    "stacks": {
        "database": {"replicas": 3, "replica_flavor": "m1.large", "data_gb": 10},
        "workers": {"workers": 3, "zones": ["az1"]},
    },
}


def show(command: str, app: Path) -> None:
    """Run a command in view. If we are interrupted, it ends at once with all that it started."""
    print(f"\n==> {command}", flush=True)
    # In a session of its own it misses Ctrl-C, on which Terraform would linger to finish its requests.
    process = psutil.Popen(command.split(), cwd=app, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        if process.wait():
            sys.exit(f"`{command}` failed.")
    finally:
        if process.is_running():
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()


def refuse_real_targets(app: Path, stack: str) -> None:
    """An edited main.py could still name a backend or a cloud."""
    config = json.loads((app / f"cdktf.out/stacks/{stack}/cdk.tf.json").read_bytes())
    state = config["terraform"].get("backend", {}).get("local", {}).get("path", "")
    if not Path(state).is_relative_to(app) or config["provider"] != {"openstack": [{}]}:
        sys.exit(f"The {stack} stack names a backend or a cloud of its own, so the demo will not deploy it.")


def demo(app: Path) -> None:
    copy_app(app, CONTEXT)
    show("cdktf synth", app)
    for stack in "database", "workers":
        refuse_real_targets(app, stack)
    print("==> Starting a local OpenStack with nine fake hosts (under a minute)", flush=True)
    without = [service for service in OPTIONAL if service != "cinder"]
    with control.temporary(without=without) as lab, new_project(lab) as project:
        os.environ.update(project.env)
        show("cdktf deploy database --auto-approve --skip-synth", app)
        show("hostspread audit", app)
        show("cdktf deploy workers --auto-approve --skip-synth", app)
        print("\n==> An operator moves one worker onto the host of another", flush=True)
        first, second = (project.servers()[f"workers-worker-{number}"].id for number in range(2))
        project.crowd(second, beside=first)
        show("hostspread audit --stack workers", app)
        show("hostspread repair --auto-approve", app)
        show("hostspread audit --stack workers", app)
    print("\n==> The lab has stopped, and everything on it is gone.")


if __name__ == "__main__":
    isolate()
    for ending in signal.SIGTERM, signal.SIGHUP:
        signal.signal(ending, signal.default_int_handler)
    try:
        with TemporaryDirectory(prefix="hostspread-demo-") as folder:
            demo(Path(folder).resolve())
    except LabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("\nInterrupted. The lab has stopped, and everything on it is gone.", file=sys.stderr)
        sys.exit(130)
