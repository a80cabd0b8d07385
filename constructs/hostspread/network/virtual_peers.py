"""Lets clients with restricted egress reach the virtual IPs of the servers that they may reach.

A rule that names a group does not cover, on OVN, the further addresses that its ports may hold.
"""

from collections.abc import Callable

from attrs import Factory, define, frozen

from hostspread.provider import Site

Client = Callable[["VirtualPeer"], None]
"""Adds the rule that one client needs for one kind of traffic."""


@frozen
class VirtualPeer:
    site: Site
    cidr: str
    version: int | None
    """None if only Terraform will know it."""


@define
class VirtualPeers:
    """Those of one security group. A program may give the addresses and the clients in any order."""

    _peers: list[VirtualPeer] = Factory(list)
    _clients: list[Client] = Factory(list)

    @classmethod
    def of(cls, group_owner: Site) -> "VirtualPeers":
        return group_owner.ledger.shared(("virtual peers", group_owner), cls)

    def add_peer(self, peer: VirtualPeer) -> None:
        self._peers.append(peer)
        for client in self._clients:
            client(peer)

    def add_client(self, client: Client) -> None:
        self._clients.append(client)
        for peer in self._peers:
            client(peer)
