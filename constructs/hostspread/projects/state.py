"""Whether a project has a state. A new program over it would destroy whatever it calls otherwise."""

import json
from collections.abc import Iterator
from pathlib import Path

from hostspread.files.local_state import state_name
from hostspread.findings import InputError, input_error


def require_no_state(folder: Path, fix: str) -> None:
    if sign := next(_signs_of_state(folder), None):
        raise deployed_already(folder, sign, fix)


def deployed_already(folder: Path, sign: str, fix: str) -> InputError:
    summary = f"this project is deployed: {sign}. A new program could destroy what runs, so none was written"
    return input_error(str(folder), summary, fix, rule="project-has-state")


def _signs_of_state(folder: Path) -> Iterator[str]:
    states = [*folder.glob(state_name("*")), *folder.glob("cdktf.out/stacks/*/terraform.tfstate")]
    for configuration in folder.glob("cdktf.out/stacks/*/cdk.tf.json"):
        match _read(configuration):
            case {"terraform": {"backend": {"local": {"path": str(path)}}}}:
                states.append(configuration.parent / path)
            case {"terraform": {"backend": _} | {"cloud": _}}:
                yield f"the stack {configuration.parent.name} keeps its state in a backend"
    for state in states:
        if state.exists() and _may_manage_something(state):
            yield f"its state is in {state}"


def _may_manage_something(state: Path) -> bool:
    """After `destroy` it lists nothing. One that cannot be read may yet be mended."""
    match _read(state):
        case {"resources": []}:
            return False
    return not state.is_file() or state.stat().st_size > 0


def _read(file: Path) -> object:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
