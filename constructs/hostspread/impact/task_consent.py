"""What a run tells `run-task` about itself, since a run task's request has no room for flags.

These items travel beside the gate's own in the plan's consent variable, and expire with them.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from urllib.parse import quote, unquote

from hostspread.findings import Finding
from hostspread.findings.waivers import Waiver
from hostspread.impact.options import GuardOptions
from hostspread.model.consent import ENVIRONMENT_VARIABLE, allowed_harms, consent_to
from hostspread.model.intent import Quorum

PREVIEW, STEP = "roll:preview", "roll:step"
_CURED_BY_SHUTTING_DOWN = "disk-unplugged", "edit-needs-roll", "port-may-go"
_CURED_BY_STEPS = "too-few-up", "balancer-down"


def roll_variables(options: GuardOptions, waivers: Iterable[Waiver], *, preview: bool) -> dict[str, str]:
    """What to add to Terraform's environment for one plan of `roll` or `repair`. Call it anew for each.

    A `preview` shows the whole change and is never applied. Any consent that the user has set is kept.
    """
    now = datetime.now(UTC)
    items = [
        *sorted(allowed_harms(os.environ.get(ENVIRONMENT_VARIABLE), now)),
        PREVIEW if preview else STEP,
        *(_item("quorum", f"{each.pattern.text}={each.quorum}") for each in options.quorums),
        *(_item("destroy", pattern.text) for pattern in options.may_destroy),
        *(_item("waive", waiver.target) for waiver in waivers),
    ]
    return {ENVIRONMENT_VARIABLE: consent_to(items, now)}


def carried_options(items: Collection[str]) -> GuardOptions:
    """The `--quorum` and `--allow-destroy` of the run's user."""
    quorums: dict[str, Quorum] = {}
    for name, _, count in (text.rpartition("=") for text in _texts("quorum", items)):
        quorums[name] = int(count) if count.isdecimal() and len(count) < 10 else "majority"
    return GuardOptions.of(quorums, _texts("destroy", items))


def carried_waivers(items: Collection[str], *, before_apply: bool) -> list[Waiver]:
    """A preview that is about to be applied is none."""
    waivers = [Waiver(target, "the run's variables allow it") for target in _texts("waive", items)]
    if PREVIEW in items and not before_apply:
        rules = *_CURED_BY_STEPS, *_CURED_BY_SHUTTING_DOWN
        waivers += (Waiver(rule, "`roll` only shows this plan, and applies it in steps") for rule in rules)
    elif STEP in items:
        waivers += (Waiver(rule, "`roll` shuts the server down first") for rule in _CURED_BY_SHUTTING_DOWN)
    return waivers


def consent_for(findings: Sequence[Finding], given: Collection[str], now: datetime) -> str:
    """The value that lets these findings through, and whatever the run allowed already."""
    targets = (f"{each.rule}@{each.place}" if each.place else each.rule for each in findings)
    kept = (item for item in given if item not in (PREVIEW, STEP))
    return consent_to(sorted({*kept, *(_item("waive", target) for target in targets)}), now)


def _item(kind: str, text: str) -> str:
    return f"{kind}:{quote(text, safe='/=', errors='replace')}"  # a comma or an @ would end it


def _texts(kind: str, items: Collection[str]) -> list[str]:
    return [unquote(item.partition(":")[2]) for item in sorted(items) if item.startswith(f"{kind}:")]
