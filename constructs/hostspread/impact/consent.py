"""Turns what a plan itself says, such as the consent that it was made with, into options."""

from datetime import datetime

from attrs import evolve

from hostspread.impact.options import GuardOptions
from hostspread.model.addresses import label_for
from hostspread.model.consent import allowed_harms
from hostspread.model.intent import Intent
from hostspread.model.quorums import Pattern, StatedQuorum
from hostspread.terraform.deployment import Deployment
from hostspread.terraform.resource_types import SERVER


def with_new_quorums(options: GuardOptions, plan: Deployment) -> GuardOptions:
    """Let a quorum that the program now states count, in place of the one that the members still hold."""
    stated = {}
    for server in (each for each in plan.resources if each.type == SERVER):
        old, new = (
            Intent.from_metadata(side.known_mapping("metadata")) for side in (server.before, server.after)
        )
        if old and new and new.quorum not in (old.quorum, 1):  # one is what a program gets by saying nothing
            stated[f"{new.stack}/{new.pool}" if new.stack else new.pool] = new.quorum
    quorums = (StatedQuorum(Pattern(pool), quorum) for pool, quorum in stated.items())
    return evolve(options, quorums=[*quorums, *options.quorums])


def with_consent(options: GuardOptions, plan: Deployment, now: datetime) -> GuardOptions:
    """Anyone who can make a plan can give it a consent, so the caller decides whether that counts."""
    harms = allowed_harms(plan.gate.consent, now)
    volumes = [address for name, address in plan.gate.volumes.items() if f"delete:{name}" in harms]
    retained = [address for address in sorted(plan.gate.retained) if f"delete:{address}" in harms]
    servers = (each for each in plan.resources if each.type == SERVER)
    intents = (Intent.from_metadata(server.before.known_mapping("metadata")) for server in servers)
    pools = {
        f"{intent.stack}/{intent.pool}" if intent.stack else intent.pool
        for intent in intents
        if intent and f"outage:{label_for(intent.pool)}" in harms
    }
    return evolve(
        options,
        may_move=any(harm.startswith("elsewhere:") for harm in harms),
        may_copy=any(harm.startswith("copy:") for harm in harms),
        quorums=[*options.quorums, *(StatedQuorum(Pattern(pool), 0) for pool in sorted(pools))],
        may_destroy=[*options.may_destroy, *map(Pattern, volumes + retained)],
    )
