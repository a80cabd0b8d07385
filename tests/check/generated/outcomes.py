"""What the lab does with each case. Many share one apply, and Terraform's messages are sorted by address."""

import json
import re

from tests.check.generated.cases import write

_CASE = re.compile(r"\.case(\d+)[xy]\b")
_NO_LIMITS = {
    "nova": ("server_groups", "key_pairs"),
    "neutron": ("network", "subnet", "port", "router", "floatingip", "security_group", "security_group_rule"),
}


def observe(project, folder, cases):
    """For each case `applied`, or else `failed` or `unsettled` with a colon and Terraform's words."""
    for service, names in _NO_LIMITS.items():
        project.set_quotas(service, **dict.fromkeys(names, -1))
    terraform, outcomes = project.terraform(folder), {}

    def messages(*command):
        write(folder, [case for case in cases if case.number not in outcomes])
        result = terraform.run(*command, "-json", "-input=false", status=None)
        return [json.loads(line) for line in result.stdout.splitlines()]

    # One error in a plan stops every case, so those that fail there are taken out first.
    while failed := _errors(messages("plan"), folder):
        outcomes |= failed
    outcomes |= _errors(messages("apply", "-auto-approve"), folder)
    _forget(folder, outcomes)
    while failed := _errors(second := messages("plan"), folder):
        outcomes |= failed
        _forget(folder, outcomes)
    for change in (each["change"] for each in second if each["type"] == "planned_change"):
        if found := _CASE.search(address := change["resource"]["addr"]):
            outcomes[int(found[1])] = f"unsettled: the next plan would {change['action']} {address}"
    return {str(case): outcomes.get(case.number, "applied") for case in cases}


def _errors(messages, folder):
    errors = {}
    for said in (each["diagnostic"] for each in messages if each["@level"] == "error"):
        found = _CASE.search(f"{said.get('address')} {said.get('snippet', {}).get('context')}")
        assert found, f"an error in {folder} belongs to no case: {said}"
        errors[int(found[1])] = f"failed: {said['summary']} {said['detail']}"
    return errors


def _forget(folder, numbers):
    """Take these cases out of the state, so that the next plan does not read them."""
    path = folder / "terraform.tfstate"
    state = json.loads(path.read_bytes())
    names = {f"case{number}{letter}" for number in numbers for letter in "xy"}
    state["resources"] = [each for each in state["resources"] if each["name"] not in names]
    path.write_text(json.dumps(state))


def disagreement(report, outcome):
    kind = outcome.partition(":")[0]
    if report.verdict == "fits" and kind == "failed":
        return "fits, but failed"
    if report.verdict == "impossible" and kind != "failed":
        return "impossible, but applied"
    is_warned = any(finding.rule == "never-settles" for finding in report.findings)
    if report.verdict == "fits" and is_warned != (kind == "unsettled"):
        return (
            "warned of a second plan that is empty"
            if is_warned
            else "no word of a second plan that is not empty"
        )
    return None
