"""Reads a running stack from Heat."""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

from hostspread.cloud.api import Api, Json
from hostspread.cloud.connection import place_of
from hostspread.findings import input_error, suggest
from hostspread.model.running_stack import RunningStack

if TYPE_CHECKING:
    from openstack.connection import Connection

_HIDDEN = "******"


def read_stack(connection: "Connection", name: str) -> RunningStack:
    api = Api(connection)
    stacks = api.get("orchestration", "/stacks")["stacks"]
    if not (found := next((each for each in stacks if name in (each["stack_name"], each["id"])), None)):
        names = [each["stack_name"] for each in stacks]
        fix = suggest(name, names) if names else "check that the credentials are for the right project"
        raise input_error("--from-stack", f"Heat has no stack {name!r}", fix)
    if not found["stack_status"].endswith("_COMPLETE"):
        summary = f"the stack is {found['stack_status']}, so its resources may be half made"
        raise input_error("--from-stack", summary, "wait for it, or update it until it is complete")
    path = f"/stacks/{quote(found['stack_name'])}/{found['id']}"
    parameters = api.get("orchestration", path, resolve_outputs=False)["stack"]["parameters"]

    def listed(kind: str) -> list[Json]:
        return list(api.items("network", f"/{kind}", project_id=connection.current_project_id))

    place = place_of(connection)
    return RunningStack(
        name=found["stack_name"],
        project_id=place.project_id,
        region=place.region,
        parameters={key: str(value) for key, value in parameters.items() if value != _HIDDEN},
        resources=dict(_resources(api, path, ())),
        ports=listed("ports"),
        floating_ips=listed("floatingips"),
        rules=listed("security-group-rules"),
    )


def _resources(
    api: Api, path: str, names: tuple[str, ...], *, scales: bool = False
) -> Iterator[tuple[tuple[str, ...], str]]:
    found = api.get("orchestration", f"{path}/resources")["resources"]
    found.sort(key=lambda each: (each["creation_time"], each["resource_name"]))
    for number, each in enumerate(found):
        own = (*names, str(number) if scales else each["resource_name"])
        if nested := next((link["href"] for link in each["links"] if link["rel"] == "nested"), None):
            inner = nested[nested.index("/stacks/") :]
            yield from _resources(api, inner, own, scales="AutoScalingGroup" in each["resource_type"])
        elif each["physical_resource_id"]:
            yield own, each["physical_resource_id"]
