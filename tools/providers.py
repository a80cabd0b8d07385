"""Terraform's providers in a local mirror, so that tests need no provider registry."""

import json
import os
import platform
import sys
from functools import partial

from tools.go import go_toolchain
from tools.steps import CACHE, TOOLS, conda_install, link, once

OPENSTACK_VERSION = "3.4.0"
OPENSTACK_MODULE = "github.com/terraform-provider-openstack/terraform-provider-openstack/v3"
HASHICORP_VERSIONS = {"random": "3.9.0", "null": "3.3.0", "cloudinit": "2.4.0", "external": "2.4.0"}

OPENSTACK_HOME = CACHE / f"provider-openstack-{OPENSTACK_VERSION}"
HASHICORP_HOMES = {name: CACHE / f"provider-{name}-{version}" for name, version in HASHICORP_VERSIONS.items()}
MIRROR = TOOLS / "providers"
# Terraform and OpenTofu each complete a short provider address with a namespace of their own.
NAMESPACES = ["registry.terraform.io", "registry.opentofu.org"]


def build_openstack() -> None:
    with go_toolchain() as go:
        module = f"{OPENSTACK_MODULE}@v{OPENSTACK_VERSION}"
        go.run("install", "-trimpath", "-modcacherw", module, GOBIN=str(OPENSTACK_HOME))


def write_mirror() -> None:
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    providers = [
        ("terraform-provider-openstack", "openstack", OPENSTACK_VERSION, OPENSTACK_HOME),
        *(("hashicorp", name, HASHICORP_VERSIONS[name], home) for name, home in HASHICORP_HOMES.items()),
    ]
    addresses = []
    for owner, name, version, home in providers:
        binary = next(
            p for p in home.rglob(f"terraform-provider-{name}*") if p.is_file() and os.access(p, os.X_OK)
        )
        for namespace in NAMESPACES:
            addresses.append(f"{namespace}/{owner}/{name}")
            # cdktf locks providers for linux_amd64 on every machine, so that one must be there too.
            for target in {f"{sys.platform}_{machine}", "linux_amd64"}:
                link(
                    MIRROR / addresses[-1] / version / target / f"terraform-provider-{name}_v{version}",
                    binary,
                )
    (TOOLS / "terraformrc").write_text(
        f"""\
disable_checkpoint = true

provider_installation {{
  filesystem_mirror {{
    path    = {json.dumps(str(MIRROR), ensure_ascii=False)}
    include = {json.dumps(addresses)}
  }}
  direct {{
    exclude = {json.dumps(addresses)}
  }}
}}
""",
        "utf-8",
    )


def set_up() -> None:
    title = f"Building the OpenStack provider {OPENSTACK_VERSION} (a few minutes, once for each machine)"
    once(title, OPENSTACK_HOME, OPENSTACK_VERSION, build_openstack)
    for name, version in HASHICORP_VERSIONS.items():
        install = partial(conda_install, HASHICORP_HOMES[name], f"terraform-provider-{name}=={version}")
        once(f"Installing the {name} provider {version}", HASHICORP_HOMES[name], version, install)
    once("Writing .tools/terraformrc", MIRROR, repr([OPENSTACK_HOME, HASHICORP_HOMES]), write_mirror)
