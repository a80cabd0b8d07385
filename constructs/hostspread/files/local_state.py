"""The file in which Terraform keeps a stack's state, where the stack has no backend."""

from contextlib import suppress
from pathlib import Path

from hostspread.files.disk import make_private


def state_name(stack: str) -> str:
    """As CDKTF chooses it, in the folder where the program runs."""
    return f"terraform.{stack}.tfstate"


def make_state_private(folder: Path, stack: str) -> None:
    """Terraform keeps the permissions of a state that is there, and makes a new one readable by all."""
    for name in state_name(stack), f"{state_name(stack)}.backup":
        with suppress(PermissionError):  # it is another user's
            make_private(folder / name)
