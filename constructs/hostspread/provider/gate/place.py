"""Landmarks: ports and subnets that show whether a stack runs already. Only these can be listed."""

from hostspread.model.gate import OWN
from hostspread.model.intent import port_description
from hostspread.provider.text import Raw, escape, is_token

from .blocks import Blocks, evaluated, is_marked
from .survey import PORT, SUBNET, Declared, Survey

_PROJECT = evaluated(f"local.{OWN}scope.project_id")  # an administrator would see every project's


def add_place(blocks: Blocks, survey: Survey) -> None:
    blocks.include("place.toml")
    stack = survey.ledger.stack_name
    description = port_description(stack)
    landmarks = [port for port in survey.of(PORT) if port.arguments.get("description") == description]
    query = {"description": escape(description), "tenant_id": _PROJECT}
    own = [blocks.data("openstack_networking_port_ids_v2", "described", query)]

    # Ports of older releases and of other formats have no description, but most names start with the stack's.
    namesakes = []
    for kind in (PORT, SUBNET):
        if first := next(filter(_plain_name, survey.of(kind)), None):
            landmarks.append(first)
            query = {"name": escape(_plain_name(first)), "tenant_id": _PROJECT}
            source = blocks.data(f"openstack_{kind.replace('_v2', '_ids_v2')}", "named", query)
            namesakes.append(source)
            if _plain_name(first).startswith(f"{stack}-"):
                own.append(source)

    blocks.local("stack", escape(stack))
    blocks.local("own_in_cloud", [evaluated(f"{source}.ids") for source in own])
    blocks.local("in_state", _in_state(blocks, landmarks))
    found = ", ".join(f"{source}.ids" for source in dict.fromkeys([*own, *namesakes]))
    can_tell = bool(namesakes) and not survey.imports
    blocks.local("nothing_runs", evaluated(f"length(concat({found})) == 0") if can_tell else False)


def _plain_name(declared: Declared) -> str:
    name = declared.arguments.get("name")
    return name if isinstance(name, str) and not isinstance(name, Raw) and not is_token(name) else ""


def _in_state(blocks: Blocks, landmarks: list[Declared]) -> list[str]:
    """For each block, whether the state holds one from before the gate, or the plan imports one."""
    tests = []
    for block, is_single in {one.resource: one.each_key is None for one in landmarks}.items():
        blocks.mark_if_made(block)
        instances = f"[{block.address}]" if is_single else block.address
        tests.append(evaluated(f"[for one in {instances} : !({is_marked('one')})]"))
    return tests
