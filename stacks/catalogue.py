"""Reads cdktf.json, and builds each stack that it lists."""

from pathlib import Path
from types import ModuleType

from attrs import evolve
from cdktf import App

from hostspread import OpenStackStack
from hostspread.files import Node, Problems, read_document, structure
from hostspread.findings import suggest
from stacks import (
    affinity,
    app_cache,
    database,
    dedicated_hosts,
    ha_postgres,
    kubernetes,
    multi_site,
    web,
    workers,
)

# Each has a `Settings` class and `build(stack, settings)`.
TOPOLOGIES: dict[str, ModuleType] = {
    "affinity": affinity,
    "app-cache": app_cache,
    "database": database,
    "dedicated-hosts": dedicated_hosts,
    "ha-postgres": ha_postgres,
    "kubernetes": kubernetes,
    "multi-site": multi_site,
    "web": web,
    "workers": workers,
}


def add_stacks(app: App, config: Path) -> None:
    context = _entry(read_document(config), "context")
    shared = context.as_mapping().get("settings")
    problems = Problems()
    for name, own in _entry(context, "stacks").as_mapping().items():
        with problems.gathered():
            _add_stack(app, name, own, shared.as_mapping() if shared else {})
    problems.raise_errors()


def _add_stack(app: App, name: str, own: Node, shared: dict[str, Node]) -> None:
    """A stack's own settings beat the shared ones. Its topology is its name, unless it gives another."""
    entries = shared | own.as_mapping()
    choice = entries.pop("topology", None)
    topology = choice.as_text() if choice else name
    if topology not in TOPOLOGIES:
        raise (choice or own).error(
            f"unknown topology {topology!r}", f'set "topology": {suggest(topology, TOPOLOGIES)}'
        )
    settings = structure(evolve(own, value=entries), TOPOLOGIES[topology].Settings)
    stack = OpenStackStack(
        app, name, cloud=settings.cloud, region=settings.region, terraform_cloud=settings.terraform_cloud
    )
    TOPOLOGIES[topology].build(stack, settings)


def _entry(parent: Node, key: str) -> Node:
    if key not in parent.as_mapping():
        raise parent.error(f"{key!r} is missing", "list the stacks to build under context.stacks")
    return parent.as_mapping()[key]
