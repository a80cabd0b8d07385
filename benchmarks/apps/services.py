"""Services, with this library. Each is a pool of four behind a load balancer of its own."""

import sys

from cdktf import App

from hostspread import LoadBalancer, Network, OpenStackStack, ServerPool, Subnet


def main(count: str, outdir: str) -> None:
    app = App(outdir=outdir)
    stack = OpenStackStack(app, "bench")
    subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/16")
    for number in range(int(count)):
        pool = ServerPool(
            stack,
            f"web{number}",
            subnet=subnet,
            flavor="m1.small",
            image="linux",
            count=4,
            zones=["az1", "az2"],
        )
        LoadBalancer(stack, f"front{number}", pool=pool, port=80)
    app.synth()


if __name__ == "__main__":
    main(*sys.argv[1:])
