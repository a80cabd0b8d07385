"""What every format of `servers` is written from."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from hostspread.cloud.connection import Place
from hostspread.findings import Finding
from hostspread.model.pool import Pool
from hostspread.model.server import Server
from hostspread.operations.servers.bastions import Route


@frozen
class Host:
    server: Server
    alias: str
    """Its name for Ansible and SSH: unique, and of characters that mean nothing to them."""
    route: Route | None


@frozen(kw_only=True)
class Listing:
    place: Place
    hosts: Sequence[Host]
    """Those that were asked for."""
    all_hosts: Mapping[str, Host]
    """By id. A bastion may be in another stack."""
    pools: Sequence[Pool]
    groups: Mapping[str, Sequence[Server]]
    """By their names for Ansible."""
    findings: tuple[Finding, ...]

    def bastion_of(self, host: Host) -> Host | None:
        return self.all_hosts[host.route.bastion.id] if host.route and host.route.bastion else None
