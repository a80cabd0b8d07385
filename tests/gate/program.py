"""A program that tests edit: a quorum with data volumes, and a web pool."""

from hostspread import Instance, ServerGroup, ServerPool, Volume, moved
from tests.compute.samples import basics
from tests.support.stacks import synthesize

ZONES = ["az1", "az2", "az3"]
DATA = {"data": Volume(size_gb=1)}


def declare(folder, *, db=None, web=None, lone=None, db_id="db", policy="anti-affinity", renamed=False):
    """`db` and `web` change arguments, or are False to leave the pool out. `lone` adds an instance."""

    def build(stack):
        common = basics(stack, routed=False)
        pool = common | {"count": 3, "zones": ZONES, "user_data": "one"}
        if renamed:
            moved(stack, old="db", new=db_id)
        if db is not False:
            group = ServerGroup(stack, "apart", policy=policy)
            usual = {"quorum": True, "server_group": group, "data_volumes": DATA}
            ServerPool(stack, db_id, **pool | usual | (db or {}))
        if web is not False:
            ServerPool(stack, "web", **pool | (web or {}))
        if lone is not None:
            Instance(stack, "lone", **common | lone)

    return synthesize(folder, build).folder


def only(numbers, value, otherwise):
    return lambda member: value if member.number in numbers else otherwise


def harms(consent):
    return set(consent.partition("@")[0].split(",")) if consent else set()
