"""Reads a cloud, drafts its program, and writes the project."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from hostspread.cloud.connection import connect
from hostspread.cloud.resources import ProjectResources
from hostspread.files import read_text
from hostspread.findings import Finding, InputError, input_error, listed
from hostspread.model.adoption import VERSION, AdoptionFile, as_json
from hostspread.model.intent import BOOT
from hostspread.operations.importing.balancers import Balancers
from hostspread.operations.importing.draft import Draft
from hostspread.operations.importing.machines import read_machines
from hostspread.operations.importing.members import Members
from hostspread.operations.importing.metadata import Metadata
from hostspread.operations.importing.networks import Networks
from hostspread.operations.importing.report import findings_of
from hostspread.operations.importing.security import Security
from hostspread.operations.importing.selection import Selection
from hostspread.operations.importing.servers import Servers
from hostspread.projects import files
from hostspread.projects.home import Home, read_home, stack_lines
from hostspread.projects.state import deployed_already, require_no_state
from hostspread.provider.engine import Engine

IDS = "imported.json"
_ADDING = "add a server to this program with adopt(), or import it into another folder with --server NAME"


@frozen(kw_only=True)
class Imported:
    stack: str
    home: Home
    servers: int
    resources: int
    findings: Sequence[Finding]


def import_project(
    folder: Path,
    *,
    cloud: str | None,
    stack: str | None,
    servers: Sequence[str],
    exclude: Sequence[str],
    metadata: Sequence[str],
    engine: Engine,
    overwrite: bool,
) -> Imported:
    name = files.stack_name(stack, folder)
    require_no_state(folder, _ADDING)
    taken = () if overwrite else (*files.NAMES, IDS)
    files.require_free(folder, taken, "name another folder, or pass --overwrite")
    with connect(cloud) as connection:
        home, resources = read_home(connection, cloud), ProjectResources(connection)
    selection = Selection(resources, servers=servers, exclude=exclude, stack=stack)
    stacks = list({each.stack for each in selection.servers.values() if each.stack is not None})
    if not stack and len(stacks) == 1 and files.is_stack_name(stacks[0]):
        name = stacks[0]
    _require_no_state_elsewhere(folder, name, resources)
    draft = Draft(resources, selection, name)
    sets = _write(draft, metadata)
    if not draft.adoptions:
        raise _nothing_found(draft, home)
    body = [
        *stack_lines(name, home),
        *draft.lines,
        "",
        "# This ties all of the above to what runs. Keep it, also after the first deploy.",
        f'adopt_all(stack, Path(__file__).with_name("{IDS}"))',
    ]
    about = "What `hostspread import` found. Edit it as your own."
    main = files.program(about, engine, draft.names, body, paths=True)
    place = home.place
    ids = AdoptionFile(
        version=VERSION, resources=draft.adoptions, project=place.project_id, region=place.region
    )
    count = sum(len(each.machines) for each in sets)
    files.write_project(folder, name, engine, {"main.py": main, IDS: as_json(ids)}, servers=count)
    return Imported(
        stack=name,
        home=home,
        servers=count,
        resources=len(draft.adoptions),
        findings=findings_of(draft, sets),
    )


def _require_no_state_elsewhere(folder: Path, stack: str, cloud: ProjectResources) -> None:
    """A clone has no state, but whoever has it will get the new program. The servers show a deploy."""
    if (folder / IDS).is_file():
        ids = read_text(folder / IDS)
        deployed = [
            server
            for id, server in cloud.servers.items()
            if any(tag.startswith(BOOT) for tag in server.tags)
            and any(one.id in ids for one in (server, *cloud.ports_of[id]))
        ]
    elif (folder / "main.py").exists():
        deployed = [each for each in cloud.servers.values() if each.stack == stack]
    else:
        return
    if deployed:
        sign = f"it has marked {listed([each.name for each in deployed])}, though its state is not here"
        raise deployed_already(folder, sign, f"{_ADDING}; if the state is lost, name another folder")


def _write(draft: Draft, wanted_metadata: Sequence[str]) -> list[Members]:
    machines = list(read_machines(draft))
    # What a server that is left alone uses must outlive the stack.
    draft.selection.servers = {each.id: each.server for each in machines}
    metadata = Metadata(machines, wanted_metadata)
    draft.notes += metadata.notes()
    networks, security = Networks(draft), Security(draft)
    servers = Servers(draft, networks, security, machines, metadata)
    for part in networks, security, servers, Balancers(draft, networks, servers.sets):
        draft.paragraph()
        part.write()
    while draft.lines and not draft.lines[-1]:
        draft.lines.pop()
    return servers.sets


def _nothing_found(draft: Draft, home: Home) -> InputError:
    parts = [f"there is nothing to import in {home.place}", *draft.left.values(), *draft.cloud.unread]
    fix = "check that the credentials are for the right project; `hostspread init` starts a new one"
    return input_error(None, "; ".join(parts), fix)
