"""MinIO, the S3 server that holds a team's state in the test of the CI example."""

from tools.steps import CACHE, conda_install, once

VERSION = "2025.01.20.14.49.07"
HOME = CACHE / f"minio-{VERSION}"
MINIO = HOME / "bin/minio"


def set_up() -> None:
    once("Installing MinIO", HOME, VERSION, lambda: conda_install(HOME, f"minio-server=={VERSION}"))
