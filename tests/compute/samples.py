"""Values that several tests share."""

from hostspread import Network, Router, Subnet

# Its private half was never kept.
PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICMwu+SuH9U33YRV+qW9Ux9U5YGS18nputizeIGMizem example"


def basics(stack, *, routed=True):
    """The arguments that every instance and pool needs."""
    router = Router(stack, "router", external_network="public") if routed else None
    subnet = Subnet(stack, "private", network=Network(stack, "net"), cidr="10.0.0.0/24", router=router)
    return {"subnet": subnet, "flavor": "m1.small", "image": "linux"}
