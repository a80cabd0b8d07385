"""Says in the folder's terms why Terraform stopped in the copy, or left a value unknown."""

import re
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from attrs import evolve

from hostspread.findings import InputError, new_finding
from hostspread.model.unknown import Unknown
from hostspread.terraform.attributes import Reference, Step
from hostspread.terraform.binary import NO_ANSWER, TerraformError
from hostspread.terraform.boundary import NotRead
from hostspread.terraform.deployment import PLAN_IT, Deployment
from hostspread.terraform.hcl.limits import MAX_INSTANCES, SECONDS, too_large
from hostspread.terraform.hcl.mocks import WITH_IDS
from hostspread.terraform.hcl.names import STAND_IN, TOO_MANY, with_addresses
from hostspread.terraform.hcl.nulls import SURELY_UNKNOWN
from hostspread.terraform.hcl.tree import GET_THEM

_WRITE_IT_OUT = f"write the value out; or {PLAN_IT}"
_FIXES = {
    "No value for required variable": "give it with --var NAME=VALUE or --var-file FILE",
    "until apply": f"it may depend on what only the cloud knows: {PLAN_IT}",
    "Failed to query available provider": "let it reach the registry, or name a mirror in TF_CLI_CONFIG_FILE",
}
_STALE_MODULE = re.compile("Module (source has|version requirements have) changed")
_UNKNOWN_NUMBER = re.compile("cannot be determined until apply|known only after apply")
_NAMES_SHOWN = 5


def explained(
    error: TerraformError, program: str, folder: Path, withheld: Collection[str], scratch: Path
) -> InputError | NotRead:
    if TOO_MANY in error.said:
        return too_large(folder, f"a `count` or `for_each` is above the limit of {MAX_INSTANCES:,}")
    if NO_ANSWER in error.said:
        return too_large(folder, f"{program} {error.command} took over {SECONDS} s")
    if _STALE_MODULE.search(error.said):
        return NotRead(folder, "a module in .terraform/modules is not the one that it names", GET_THEM)
    if withheld and _UNKNOWN_NUMBER.search(error.said):
        place, what = f"{folder}: {error.lines[0].partition(': ')[0]}", "a `count` or `for_each`"
        return NotRead(place, _may_come_from(withheld), _WRITE_IT_OUT, what)
    fix = next((fix for words, fix in _FIXES.items() if words in error.said), "change what the message names")
    # Terraform quotes the line that it stopped at, which may hold a password.
    lines = (with_addresses(line) for line in error.lines if not re.match(r"\s*\d+:", line))
    shown = [re.sub(rf"{re.escape(str(scratch))}/(copy|readable)", "", line) for line in lines][:30]
    summary = f"{program} cannot evaluate the folder"
    return InputError(new_finding("bad-input", summary, fix, str(folder), shown))


def reword_unknowns(deployment: Deployment, withheld: Collection[str]) -> None:
    """A plan's advice is to apply a part first, which changes nothing for a folder."""
    for resource in deployment.resources:
        sure = resource.raw.get(SURELY_UNKNOWN, ())
        resource.after.origin = partial(_reworded, resource.after.origin, withheld, sure)


def _reworded(
    origin: Callable[[tuple[Step, ...]], Unknown | None],
    withheld: Collection[str],
    surely_unknown: Collection[str],
    path: tuple[Step, ...],
) -> Unknown | None:
    unknown = origin(path)
    if unknown is None and len(path) == 1 and path[0] in surely_unknown:
        return Unknown(_may_come_from(withheld), fix=_WRITE_IT_OUT)
    if not isinstance(unknown, Reference):
        return unknown
    reason = unknown.reason
    if not unknown.traced:
        reason = _may_come_from(withheld)
        if withheld:  # then the only group or volume in the folder need not be the one that is meant
            among = unknown.among
            unknown = evolve(unknown, among=lambda kind: () if kind in WITH_IDS else among(kind))
    elif stand_ins := [each for each in unknown.among("terraform_data") if STAND_IN in each]:
        address = stand_ins[0].replace(f"terraform_data.{STAND_IN}", "").replace("--", ".")
        reason = f"it comes from {address}, which `check` does not run"
    return evolve(unknown, reason=reason, fix=_WRITE_IT_OUT)


def _may_come_from(withheld: Collection[str]) -> str:
    if not (names := sorted(withheld)):
        return "it is known only after apply"
    listed = ", ".join(names[:_NAMES_SHOWN]) + (" and more" if names[_NAMES_SHOWN:] else "")
    return f"it is known only after apply, or comes from what `check` does not run or read: {listed}"
