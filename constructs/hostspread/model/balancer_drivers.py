"""What each of Octavia's providers can do, in the words of Octavia's API."""

from collections.abc import Iterator, Mapping
from typing import Literal

from attrs import frozen

from hostspread.findings import Finding, new_finding

Setting = Literal["listener protocol", "pool protocol", "method", "persistence", "health check"]
Feature = Literal[
    "allowed_cidrs", "monitor_port", "monitor_address", "L7 policies", "time-outs", "flavors and zones"
]

LONGEST_TIMEOUT_MS = 24 * 24 * 60 * 60 * 1000


@frozen(kw_only=True)
class Driver:
    name: str
    choices: Mapping[Setting, tuple[str, ...]]
    """The values that it takes, the most usual first."""
    refuses: tuple[Feature, ...] = ()
    ignores: tuple[Feature, ...] = ()
    """What it accepts and then does nothing with."""
    keeps_client_address: bool = False
    """Whether members see traffic come from the client, and not from the load balancer."""

    def refusals(self, settings: Mapping[Setting, str | None]) -> Iterator[tuple[str, str]]:
        """A summary and a fix for each value that it refuses. `None` stands for unset or unknown."""
        for setting, value in settings.items():
            if value is not None and value not in self.choices[setting]:
                yield (
                    f"the {self.name} provider refuses the {setting} {value}",
                    f"use {' or '.join(self.choices[setting])}, or another provider",
                )


AMPHORA = Driver(
    name="amphora",
    choices={
        "listener protocol": ("HTTP", "HTTPS", "TERMINATED_HTTPS", "TCP", "UDP", "SCTP", "PROMETHEUS"),
        "pool protocol": ("HTTP", "HTTPS", "TCP", "UDP", "SCTP", "PROXY", "PROXYV2"),
        "method": ("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP"),
        "persistence": ("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"),
        "health check": ("HTTP", "HTTPS", "TCP", "TLS-HELLO", "PING", "UDP-CONNECT", "SCTP"),
    },
)
OVN = Driver(
    name="ovn",
    choices={
        "listener protocol": ("TCP", "UDP", "SCTP"),
        "pool protocol": ("TCP", "UDP", "SCTP"),
        "method": ("SOURCE_IP_PORT", "SOURCE_IP"),
        "persistence": ("SOURCE_IP",),
        "health check": ("TCP", "UDP-CONNECT"),
    },
    refuses=("allowed_cidrs", "monitor_port", "monitor_address", "L7 policies", "flavors and zones"),
    ignores=("time-outs",),
    keeps_client_address=True,
)

DRIVERS = {"amphora": AMPHORA, "amphorav2": AMPHORA, "octavia": AMPHORA, "ovn": OVN}
"""By the name that `loadbalancer_provider` takes. Nothing is known of other vendors' providers."""


def health_checks_for(protocol: str) -> tuple[str, ...]:
    """The health checks that Octavia itself allows on a pool of this protocol, whatever the provider."""
    if protocol in ("UDP", "SCTP"):
        return "UDP-CONNECT", "SCTP", "TCP", "HTTP"
    return "HTTP", "HTTPS", "TCP", "TLS-HELLO", "PING"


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
