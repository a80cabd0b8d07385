"""Pools that differ from each other, with this library.

Each has three members in three zones, its own anti-affinity group, and a rule for the pool before it. Every
other one has a data volume.
"""

import sys

from cdktf import App

from hostspread import Network, OpenStackStack, ServerGroup, ServerPool, Subnet, Volume, tcp


def main(count: str, outdir: str, find_all: str = "") -> None:
    app = App(outdir=outdir)
    stack = OpenStackStack(app, "bench")
    subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/16")
    previous = None
    for number in range(int(count)):
        pool = ServerPool(
            stack,
            f"pool{number}",
            subnet=subnet,
            flavor="m1.small",
            image="linux",
            count=3,
            zones=["az1", "az2", "az3"],
            server_group=ServerGroup(stack, f"apart{number}", policy="anti-affinity"),
            data_volumes={"data": Volume(size_gb=10)} if number % 2 else None,
        )
        if previous:
            pool.allow_from(previous, tcp(8000 + number))
        previous = pool
    if find_all:
        app.node.find_all()
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
