"""Over seeded edits of varied stacks, the gate and `guard` find the same pools and volumes at risk."""

import copy
import random

import pytest

from hostspread import Instance, ServerGroup, ServerPool, Volume, guard, moved
from hostspread.terraform.plan import parse_plan
from tests.compute.samples import basics
from tests.gate.program import ZONES, harms
from tests.support.stacks import synthesize
from tests.support.terraform import BINARIES, consent_in
from tests.support.waiting import wait_for

NEW_VALUES = {"flavor": "m1.medium", "image": "untyped", "user_data": "two"}


def any_stack(chance):
    pools = {}
    for name in ["db", "web", "cache"][: chance.randint(1, 3)]:
        count = chance.randint(2, 5)
        pools[name] = {
            "count": count,
            "quorum": chance.choice([True, False, 0, count - 1]) if count > 2 else False,
            "zones": chance.choice([None, ZONES, ZONES[:2]]),
            "grouped": chance.random() < 0.4,
            "root": chance.random() < 0.25,
            "volumes": chance.choice([{}, {}, {"data": {}}, {"data": {"attach_at_boot": True}}]),
            "changed": {},
        }
    return {"pools": pools, "lone": {"data": {}} if chance.random() < 0.3 else None}


def any_edit(stack, chance):
    stack = copy.deepcopy(stack)
    for _ in range(chance.choice([1, 1, 2])):
        name = chance.choice(list(stack["pools"]))
        pool = stack["pools"][name]
        some = set(chance.sample(range(pool["count"]), chance.randint(min(1, pool["count"]), pool["count"])))
        match chance.choice([*NEW_VALUES, *NEW_VALUES, "count", "count", *"abcdefghi"]):
            case argument if argument in NEW_VALUES:
                pool["changed"][argument] = some
            case "count":
                pool["count"] = chance.randint(0, 6)
            case "a":
                pool["retired"] = [f"{name}-{number}" for number in sorted(some)]
            case "b":
                pool["zones"] = chance.choice([ZONES, ZONES[:2], ZONES[1:]])
            case "c":
                pool["grouped"] = not pool["grouped"]
            case "d":
                pool["volumes"] = {} if pool["volumes"] else {"data": {}}
            case "e":
                pool["volumes"] = {key: one | {"storage_zone": "az2"} for key, one in pool["volumes"].items()}
            case "f":
                pool["quorum"] = chance.choice([True, False, 0])
            case "g":
                pool["id"] = f"{name}x"
                pool["moved"] = "retired" in pool or chance.random() < 0.5
            case "h":
                pool["removed"] = True
            case "i":
                pool["separate"], stack["lone"] = True, None
    return stack


def program(stack_as_data):
    def volumes(given):
        return {key: Volume(size_gb=1, **arguments) for key, arguments in given.items()}

    def build(stack):
        common = basics(stack, routed=False) | {"user_data": "one"}
        if stack_as_data["lone"]:
            Instance(stack, "lone", **common, data_volumes=volumes(stack_as_data["lone"]))
        for name, pool in stack_as_data["pools"].items():
            group = ServerGroup(stack, f"{name}-group", policy="soft-anti-affinity")
            if pool.get("removed"):
                continue
            if pool.get("moved"):
                moved(stack, old=name, new=pool["id"])
            edited = {
                key: lambda member, key=key, some=some: (
                    NEW_VALUES[key] if member.number in some else common[key]
                )
                for key, some in pool["changed"].items()
            }
            is_renamed = "id" in pool and not pool["moved"]
            quorum = pool["quorum"]
            ServerPool(
                stack,
                pool.get("id", name),
                **common | edited,
                count=pool["count"],
                quorum=quorum if isinstance(quorum, bool) else min(quorum, pool["count"]),
                zones=pool["zones"],
                server_group=group if pool["grouped"] else None,
                retired=() if is_renamed else pool.get("retired", ()),
                root_volume=Volume(size_gb=1) if pool["root"] else None,
                data_volumes=volumes(pool["volumes"]),
                separate_resources=pool.get("separate", False),
            )

    return build


def compare(project, folder, seed, edits):
    """Return how many edits the gate refused."""
    chance = random.Random(seed)
    stack = any_stack(chance)
    terraform = project.terraform(synthesize(folder, program(stack)).folder, BINARIES[seed % 2])
    terraform.apply()
    refused = 0
    for number in range(edits):
        if number == edits // 2:
            down = project.servers()[f"test-db-{chance.randrange(stack['pools']['db']['count'])}"]
            project.cloud.compute.stop_server(down)
            wait_for(lambda id=down.id: project.cloud.compute.get_server(id).status == "SHUTOFF", "a stop")
        edit = any_edit(stack, chance)
        synthesize(folder, program(edit))
        plan = terraform.plan(f"-refresh={number >= edits // 2}".lower())  # until then, nothing has drifted
        read = parse_plan(plan, "plan").gate
        named = harms(consent_in(" ".join(read.refusal)))
        findings = guard(plan, offline=True).findings
        # Where a renamed pool shares a group with its old members, guard also names that group.
        pools = {
            each.place for each in findings if each.rule == "too-few-up" and each.place.startswith("pool")
        }
        volumes = {each.place for each in findings if each.rule == "data-volume-destroyed"}
        assert {f"pool test/{harm[7:]}" for harm in named if harm.startswith("outage:")} == pools, edit
        assert len([harm for harm in named if harm.startswith("delete:")]) == len(volumes), edit
        if not any(pool.get("moved") for pool in edit["pools"].values()):  # the record has the old address
            assert {read.volumes[harm[7:]] for harm in named if harm.startswith("delete:")} == volumes, edit
        refused += bool(named)
    return refused


def test_a_few_edits(project, tmp_path):
    assert 0 < compare(project, tmp_path, seed=43, edits=6) < 6


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 110))
def test_many_edits(project, tmp_path, seed):
    refused = compare(project, tmp_path, seed, edits=20)
    print(f"the gate refused {refused} of 20 edits")
