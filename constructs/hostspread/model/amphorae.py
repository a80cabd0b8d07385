"""What a tenant can tell of how many amphorae a load balancer has."""

from hostspread.findings import Finding, new_finding
from hostspread.model.balancer_drivers import AMPHORA, DRIVERS


def has_default_amphorae(provider: str | None, flavor: object) -> bool:
    """Only administrators can read what a flavor asks for. With no provider named, Amphora is usual."""
    return not flavor and DRIVERS.get(provider or AMPHORA.name) is AMPHORA


def single_amphora(place: str) -> Finding:
    return new_finding(
        "single-amphora",
        "it has no flavor, so its pools probably stand behind a single amphora, and fail with its host",
        "give it a flavor with a standby, from `openstack loadbalancer flavor list`",
        place,
        details=("a cloud can default to a standby or to OVN, which only its operator can tell you",),
    )
