"""Reads the cloud, if there are credentials, and writes the project."""

from pathlib import Path

from attrs import frozen

from hostspread.cloud.connection import connect
from hostspread.cloud.credentials import has_credentials
from hostspread.cloud.inventory.reader import read_inventory
from hostspread.cloud.neutron import Neutron
from hostspread.files import Node
from hostspread.findings import input_error
from hostspread.operations.init.choices import MEMBERS, Ask, Choices, choose
from hostspread.operations.init.program import first_program
from hostspread.placement.inventory.parsing import parse_inventory
from hostspread.projects import files
from hostspread.projects.home import Home, read_home
from hostspread.projects.shared_state import SharedState, Workspace
from hostspread.projects.state import require_no_state
from hostspread.provider.engine import Engine


@frozen(kw_only=True)
class Started:
    stack: str
    home: Home | None
    """None if there were no credentials."""
    choices: Choices


def init_project(
    folder: Path,
    *,
    cloud: str | None,
    stack: str | None,
    engine: Engine,
    shared: SharedState | None,
    ask: Ask,
) -> Started:
    name, home, choices = files.stack_name(stack, folder), None, Choices()
    if isinstance(shared, Workspace) and not shared.workspace and not Workspace.is_name(name):
        summary = f"the stack's name, {name!r}, cannot name a workspace"
        raise input_error("--terraform-cloud", summary, "write ORGANIZATION/WORKSPACE")
    files.require_free(folder, files.NAMES, "name another folder: init never replaces a file")
    require_no_state(folder, "name another folder")
    if has_credentials(cloud):
        with connect(cloud) as connection:
            home = read_home(connection, cloud, shared=bool(shared))
            document = read_inventory(connection, deploying=True, quotas=["neutron"])
            inventory = parse_inventory(Node.of(document, "inventory"))
            choices = choose(inventory, Neutron(connection).networks(), ask)
    main = first_program(name, home, choices, engine, shared)
    files.write_project(folder, name, engine, {"main.py": main}, servers=MEMBERS, shared=bool(shared))
    return Started(stack=name, home=home, choices=choices)
