"""A listing as OpenSSH's configuration."""

from collections.abc import Callable, Iterator, Mapping

from hostspread.access.listing import Host, Listing
from hostspread.access.names import plain

_USUAL_SETTINGS = """\
Host *
    Include ~/.ssh/config
    Include /etc/ssh/ssh_config
    BatchMode yes
    ConnectTimeout 10
    StrictHostKeyChecking accept-new
"""
"""`ssh -F` reads no other file. The first value of a setting counts, so the user's own win over these."""


def host_blocks(listing: Listing, more_options: Callable[[Host], Mapping[str, str | None]]) -> Iterator[str]:
    """One for each host that was asked for, and for its bastion."""
    bastions = filter(None, map(listing.bastion_of, listing.hosts))
    for host in {host.alias: host for host in (*bastions, *listing.hosts)}.values():
        if host.route:
            bastion = listing.bastion_of(host)
            options = {"HostName": str(host.route.address), "ProxyJump": bastion.alias if bastion else None}
            options.update(more_options(host))
            lines = (f"    {key} {value}\n" for key, value in options.items() if value)
            yield "".join([f"Host {host.alias}\n", *lines])


def configuration_for_commands(listing: Listing) -> str:
    return "\n".join([*host_blocks(listing, _host_key), _USUAL_SETTINGS])


def _host_key(host: Host) -> dict[str, str | None]:
    """A server that is replaced keeps its address, and one that is rebuilt its id, but both get new keys."""
    return {"HostKeyAlias": plain(f"{host.server.id}-{host.server.live.launched_at}")}
