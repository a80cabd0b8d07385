"""Checks a pool's `UpdatePolicy`, and puts it in the stack's notes."""

from collections.abc import Sequence

from attrs import asdict

from hostspread.model.notes import COMMANDS, LONGEST_HOLD_SECONDS, UpdatePolicy
from hostspread.provider import Site, checks

_LONGEST_COMMAND = 100_000


def declare_policy(site: Site, pool: str, policy: UpdatePolicy, only: Sequence[str] = ()) -> None:
    """The arguments are those of `PoolPolicy`."""
    checks.instance(site, "update_policy", policy, UpdatePolicy)
    for name in COMMANDS:
        if (command := getattr(policy, name)) is not None:
            what = f"{name} of update_policy"
            checks.known(site, what, command, "a shell command, which gets addresses as variables,")
            if not checks.text(site, what, command, longest=_LONGEST_COMMAND).strip():
                raise site.refusal(f"{what} is blank, so it would always pass", "give a shell command")
    checks.whole(
        site, "hold_seconds of update_policy", policy.hold_seconds, least=0, most=LONGEST_HOLD_SECONDS
    )
    checks.whole(site, "batch of update_policy", policy.batch, least=1)
    given = {name: value for name, value in asdict(policy).items() if value}
    site.ledger.notes.setdefault("policies", []).append({"pool": pool, "policy": given, "only": list(only)})
