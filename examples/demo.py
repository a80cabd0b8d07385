"""`make demo`: deploy the database stack on a lab of its own, show where it landed, and clean up."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.lab import accounts, control
from tests.lab.processes import LabError
from tests.support.commands import copy_app
from tests.support.environment import isolate

# Not cdktf.json's own settings, which may by now name a real cloud or workspace.
CONTEXT = {
    "settings": {
        "image": "linux",
        "flavor": "m1.small",
        "zones": ["az1", "az2", "az3"],
        "external_network": "public",
        "ssh_from": ["198.51.100.0/24"],
    },
    "stacks": {"database": {"replicas": 3, "replica_flavor": "m1.large", "data_gb": 10}},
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


def refuse_real_targets(app: Path) -> None:
    """An edited main.py could still name a backend or a cloud."""
    config = json.loads((app / "cdktf.out/stacks/database/cdk.tf.json").read_bytes())
    state = config["terraform"].get("backend", {}).get("local", {}).get("path", "")
    if not Path(state).is_relative_to(app) or config["provider"] != {"openstack": [{}]}:
        sys.exit("The database stack names a backend or a cloud of its own, so the demo will not deploy it.")


def demo(app: Path) -> None:
    copy_app(app, CONTEXT)
    show("cdktf synth", app)
    refuse_real_targets(app)
    print("==> Starting a local OpenStack with nine fake hosts (under a minute)", flush=True)
    with control.temporary(without=["heat", "octavia"]) as lab:
        os.environ.update(accounts.create(lab, "shop").variables())
        show("cdktf deploy database --auto-approve --skip-synth", app)
        show("hostspread audit", app)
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
