"""The baseline's servers, as one pool of this library."""

import sys
from typing import Any

from cdktf import App

from hostspread import Network, OpenStackStack, ServerGroup, ServerPool, Subnet


def main(count: str, outdir: str, policy: Any = None, *zones: str) -> None:
    app = App(outdir=outdir)
    stack = OpenStackStack(app, "bench")
    ServerPool(
        stack,
        "web",
        subnet=Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/16"),
        flavor="m1.small",
        image="linux",
        count=int(count),
        zones=zones or ("az1", "az2", "az3"),
        server_group=ServerGroup(stack, "hosts", policy=policy) if policy else None,
    )
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
