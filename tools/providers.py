"""Terraform's providers in a local mirror, so that tests need no provider registry."""

import json
import os
import platform
import sys
import tempfile
from pathlib import Path

from tools.steps import CACHE, TOOLS, conda_install, link, once, run

OPENSTACK_VERSION = "3.4.0"
OPENSTACK_MODULE = "github.com/terraform-provider-openstack/terraform-provider-openstack/v3"
RANDOM_VERSION = "3.9.0"
GO = "go-nocgo==1.26.3"

OPENSTACK_HOME = CACHE / f"provider-openstack-{OPENSTACK_VERSION}"
RANDOM_HOME = CACHE / f"provider-random-{RANDOM_VERSION}"
MIRROR = TOOLS / "providers"
# Terraform and OpenTofu each complete a short provider address with a namespace of their own.
NAMESPACES = ["registry.terraform.io", "registry.opentofu.org"]


def build_openstack() -> None:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        prefix = Path(scratch, "conda")
        conda_install(prefix, GO)
        settings = {
            "CGO_ENABLED": "0",
            "GOBIN": str(OPENSTACK_HOME),
            "GOCACHE": f"{scratch}/build",
            "GOMODCACHE": f"{scratch}/modules",
            "GOROOT": str(prefix / "go"),
        }
        module = f"{OPENSTACK_MODULE}@v{OPENSTACK_VERSION}"
        run(prefix / "bin/go", "install", "-trimpath", "-modcacherw", module, cwd=prefix, env=settings)


def install_random() -> None:
    conda_install(RANDOM_HOME, f"terraform-provider-random=={RANDOM_VERSION}")


def write_mirror() -> None:
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    providers = [
        ("terraform-provider-openstack", "openstack", OPENSTACK_VERSION, OPENSTACK_HOME),
        ("hashicorp", "random", RANDOM_VERSION, RANDOM_HOME),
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
    once(f"Installing the random provider {RANDOM_VERSION}", RANDOM_HOME, RANDOM_VERSION, install_random)
    once("Writing .tools/terraformrc", MIRROR, repr([OPENSTACK_HOME, RANDOM_HOME]), write_mirror)
