"""The servers and volumes of a stack, found from the arguments of its resources."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from attrs import define, field, frozen

from hostspread.model.addresses import label_for
from hostspread.model.intent import PROTECTED, Intent
from hostspread.provider.block import Block
from hostspread.provider.ledger import Ledger
from hostspread.provider.text import is_token, quote
from hostspread.provider.tokens import resolved

SERVER, PORT, SUBNET = "compute_instance_v2", "networking_port_v2", "networking_subnet_v2"
VOLUME, ATTACHMENT = "blockstorage_volume_v3", "compute_volume_attach_v2"


@frozen(eq=False)
class Declared:
    """One instance of a resource."""

    resource: Block
    each_key: str | None
    arguments: Mapping[str, Any]

    @property
    def address(self) -> str:
        if self.each_key is None:
            return self.resource.address
        return f"{self.resource.address}[{quote(self.each_key)}]"

    @property
    def name(self) -> str:
        """What the gate calls it. Neither `moved()` nor a change of a pool's shape alters that."""
        label = self.resource.first_label
        if self.each_key is None:
            return label
        if self.resource.kind == SERVER:
            return label + self.each_key.removeprefix(self.resource.stem)
        return f"{label}/{label_for(self.each_key)}"

    def blocks(self, argument: str) -> list[Mapping[str, Any]]:
        given = self.arguments.get(argument)
        return [one for one in given if isinstance(one, Mapping)] if isinstance(given, list) else []

    @property
    def metadata(self) -> Mapping[str, Any]:
        given = self.arguments.get("metadata")
        return given if isinstance(given, Mapping) else {}


def server_name_in(block: Block, each_key: str) -> str:
    """`Declared.name` as an expression, for a server under `for_each`."""
    label, stem = block.first_label, block.stem
    return each_key if label == stem else f'join("", [{quote(label)}, trimprefix({each_key}, {quote(stem)})])'


@define(eq=False)
class Server:
    declared: Declared
    name: str
    intent: Intent | None
    ports: list[Declared]
    position: int
    """Among the members of its pool, from 1."""
    is_imported: bool
    attachments: list[Declared] = field(factory=list)

    @property
    def is_fragile(self) -> bool:
        """Whether replacing it could lose data."""
        return bool(self.attachments) or self.is_imported


@define(eq=False)
class DataVolume:
    address: str
    replaced_with: list[str]
    """The resources whose replacement deletes it."""
    servers: list[Server] = field(factory=list)


class Survey:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.imports = ledger.imports()
        self._pool_sizes = Counter[str]()
        self._spellings: dict[str, str] = {}
        self._declared = {
            one.address: one
            for resource in dict.fromkeys(ledger.instances.values())
            if resource.kind in (SERVER, PORT, SUBNET, VOLUME, ATTACHMENT)
            and not resource.address.startswith("data.")
            for one in (Declared(resource, key, arguments) for key, arguments in resource.rows.items())
        }
        self.servers = [self._server(one) for one in self.of(SERVER)]
        self.data_volumes = {one.name: DataVolume(one.address, [one.address]) for one in self.of(VOLUME)}
        self.root_volumes: list[str] = []
        """A new image is meant to replace these."""
        for server in self.servers:
            self._read_disks(server)
        self._read_attachments()
        for name in self.root_volumes:
            self.data_volumes.pop(name, None)

    def of(self, kind: str) -> Iterator[Declared]:
        return (one for one in self._declared.values() if one.resource.kind == kind)

    def spelled(self, text: str) -> str:
        """Text with its tokens as expressions, since a token's own text differs from run to run."""
        if text not in self._spellings:
            self._spellings[text] = resolved(self.ledger.stack, text) if is_token(text) else text
        return self._spellings[text]

    def _named_by(self, id: object, user: Declared) -> Declared | None:
        """The instance of this stack that an argument gives the id of."""
        if not isinstance(id, str):
            return None
        address = self.ledger.id_owners.get(id) or id.removeprefix("${").removesuffix(".id}")
        return self._declared.get(address) or self._declared.get(f"{address}[{quote(user.each_key)}]")

    def _server(self, server: Declared) -> Server:
        ports = (self._named_by(network.get("port"), server) for network in server.blocks("network"))
        intent = Intent.from_metadata(server.metadata)
        pool = intent.pool if intent else ""
        self._pool_sizes[pool] += 1
        return Server(
            server,
            server.name,
            intent,
            list(filter(None, ports)),
            position=self._pool_sizes[pool],
            is_imported=server.address in self.imports,
        )

    def _read_disks(self, server: Server) -> None:
        address = server.declared.address
        for number, device in enumerate(server.declared.blocks("block_device")):
            volume = self._named_by(device.get("uuid"), server.declared)
            is_root, goes_with_server = not device.get("boot_index"), device.get("delete_on_termination")
            if volume and is_root and volume.metadata.get(PROTECTED, "false") == "false":
                self.root_volumes.append(volume.name)
            elif volume:
                self.data_volumes[volume.name].servers.append(server)
                if goes_with_server:
                    self.data_volumes[volume.name].replaced_with.append(address)
            elif goes_with_server and not is_root and device.get("destination_type") == "volume":
                self.data_volumes[f"{server.name}/disk-{number}"] = DataVolume(address, [address], [server])

    def _read_attachments(self) -> None:
        servers = {server.declared: server for server in self.servers}
        for attachment in self.of(ATTACHMENT):
            holder = self._named_by(attachment.arguments.get("instance_id"), attachment)
            if holder in servers:
                servers[holder].attachments.append(attachment)
                if volume := self._named_by(attachment.arguments.get("volume_id"), attachment):
                    self.data_volumes[volume.name].servers.append(servers[holder])
