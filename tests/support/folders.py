"""Folders of Terraform files, for `check`."""

from pathlib import Path

from hostspread import CheckReport, check
from tests.lab.layout import default_topology

PROVIDERS = """
terraform {
  required_providers {
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
"""


def folder_of(root: Path, **files: str) -> Path:
    """`a__b_tf` is the file `a/b.tf`."""
    for name, text in files.items():
        path = root / name.replace("__", "/").replace("_", ".")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return root


def checked(folder: Path, program: str = "terraform", **variables: str) -> CheckReport:
    return check(folder, default_topology(), parallelism=1, variables=variables, terraform=program)
