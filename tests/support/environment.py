"""The environment that tests run in: the checkout's own tools, and none of the developer's clouds."""

import os
import sys
from pathlib import Path

from tests.lab.layout import HOST
from tools.steps import TOOLS

NO_CLOUDS = Path(__file__).with_name("no-clouds.yaml")


def isolate() -> None:
    """Change this process's environment, and so that of everything it starts."""
    for name in list(os.environ):
        if name.startswith(("OS_", "TF_", "CDKTF_", "TERRAFORM_")):
            del os.environ[name]
    os.environ.update(
        PATH=os.pathsep.join([str(TOOLS / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]),
        TF_CLI_CONFIG_FILE=str(TOOLS / "terraformrc"),
        CHECKPOINT_DISABLE="1",
        OS_CLIENT_CONFIG_FILE=str(NO_CLOUDS),
        OS_CLIENT_SECURE_FILE=str(NO_CLOUDS),
        no_proxy=",".join(filter(None, [HOST, os.environ.get("no_proxy", os.environ.get("NO_PROXY"))])),
    )
