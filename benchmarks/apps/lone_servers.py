"""Servers in no pool, with this library. Each has user data, a floating IP, a boot volume and a rule."""

import sys

from cdktf import App

from hostspread import Instance, Network, OpenStackStack, Router, Subnet, Volume, tcp


def main(count: str, outdir: str) -> None:
    app = App(outdir=outdir)
    stack = OpenStackStack(app, "bench")
    router = Router(stack, "router", external_network="public")
    subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/16", router=router)
    for number in range(int(count)):
        server = Instance(
            stack,
            f"desk{number}",
            subnet=subnet,
            flavor="m1.small",
            image="linux",
            user_data=f"#!/bin/sh\nuseradd user{number}\n",
            floating_ip=True,
            root_volume=Volume(size_gb=20),
        )
        server.allow_from("192.0.2.0/24", tcp(22))
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
