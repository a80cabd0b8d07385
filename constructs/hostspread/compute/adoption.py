"""Takes servers that already run under a program's care, with their parts."""

from collections.abc import Iterator, Mapping

from constructs import Construct

from hostspread.files import FilePath, read_document, structure
from hostspread.model.adoption import Adoption, AdoptionFile
from hostspread.model.intent import BOOT_ARGUMENTS
from hostspread.provider import adopt_file, adopt_resources, checks, escape, site_of
from hostspread.provider.adoption import FIRST_PORT
from hostspread.provider.cdk import TerraformResource

from .batch import Batch
from .instance import Instance
from .member import MAIN, Member


def adopt(
    server: Instance | Member | TerraformResource,
    *,
    id: str,
    port_id: str | None = None,
    extra_port_ids: Mapping[str, str] | None = None,
    floating_ip_id: str | None = None,
    root_volume_id: str | None = None,
    volume_ids: Mapping[str, str] | None = None,
) -> None:
    """Take a running server under Terraform's care without replacing it.

    An import cannot read back a server's group, user data, ports and boot disk. So describe the server as it
    is: those arguments are used only when it is next created, and `roll` applies an edit to them. Keep this
    call for as long as that server runs. Its ports get the program's security groups.

    Args:
        server: An `Instance`, a member of a pool, or a `ComputeInstanceV2` of the generated bindings. The
            last takes only `id`, and later edits to what cannot be read back are ignored.
        id: The server's id in Nova.
        port_id: The id of its first port. Left out, it must have only one port, which is looked up.
        extra_port_ids: The id of each of its `extra_ports`.
        floating_ip_id: The id of its floating IP.
        root_volume_id: The id of its `root_volume`.
        volume_ids: The id of each of its `data_volumes`.
    """
    member = server._member if isinstance(server, Instance) else server
    if not isinstance(member, Member):
        _adopt_typed(
            member, id, bool(port_id or extra_port_ids or floating_ip_id or root_volume_id or volume_ids)
        )
        return
    parts, site = member._parts, member._parts.site
    checks.text(site, "id", id)
    ports = {MAIN: port_id or (FIRST_PORT if len(parts.ports) == 1 else None)}
    ports |= checks.mapping(site, "extra_port_ids", extra_port_ids, str)
    volumes = checks.mapping(site, "volume_ids", volume_ids, str)
    adoptions = {member._server().address(member): Adoption(id=id, ignore=BOOT_ARGUMENTS, while_server=id)}
    for what, batch, given in (
        *_paired("port", parts.ports, ports),
        *_paired("volume", parts.data_volumes, volumes),
        ("floating IP", member._floating, floating_ip_id),
        ("root volume", parts.root_volumes, root_volume_id),
    ):
        if given and not batch:
            raise site.refusal(f"{member.name} has no {what}", "declare it, or leave its id out")
        if batch and given:
            adoptions.setdefault(
                batch.address(member), Adoption(id=checks.text(site, what, given), while_server=id)
            )
        elif batch:
            summary = f"the {what} of {member.name} is not adopted, so Terraform will make a new, empty one"
            site.warn("part-not-adopted", summary, "give adopt() its id, unless a new one is what you want")
    for key in volumes.keys() & parts.attachments.keys():
        attachment = Adoption(id=f"{id}/{volumes[key]}", ignore=("multiattach",), while_server=id)
        adoptions[parts.attachments[key].address(member)] = attachment
    adopt_resources(site.scope, adoptions)


def adopt_all(scope: Construct, file: FilePath) -> None:
    """Adopt all that a file from `hostspread import` lists. Call it after the constructs, and keep the call.

    Args:
        scope: The stack.
        file: The path of `imported.json`.
    """
    checks.path(site_of(scope), "file", file)
    adopt_file(scope, structure(read_document(file), AdoptionFile))


def _paired(
    what: str, batches: Mapping[str, Batch], ids: Mapping[str, str | None]
) -> Iterator[tuple[str, Batch | None, str | None]]:
    for key in {**batches, **ids}:
        yield f"{what} {key!r}" if key else f"first {what}", batches.get(key), ids.get(key)


def _adopt_typed(server: TerraformResource, id: str, has_parts: bool) -> None:
    site = site_of(server)
    kind = getattr(server, "terraform_resource_type", type(server).__name__)
    if kind != "openstack_compute_instance_v2":
        fix = "give an Instance or one member of a pool; for other resources, use CDKTF's import_from"
        raise site.refusal(f"only a server can be adopted, not {kind}", fix)
    address = f"{kind}.{server.friendly_unique_id}"
    if has_parts or (server in site.ledger.elements and address not in site.ledger.instances):
        raise site.refusal("this needs an Instance or a pool's member", "pass that, and not its .resource")
    site.ledger.import_to(address, escape(id))
    server.add_override("lifecycle.ignore_changes", list(BOOT_ARGUMENTS))
