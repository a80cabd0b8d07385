"""A shell command of the user's: a test or a hook."""

from pathlib import Path

from attrs import frozen

from hostspread.findings import input_error


@frozen
class Command:
    name: str
    """Such as `ready`."""
    text: str
    folder: Path | None = None
    """A policy's command runs in its project's folder. A flag's runs where it was typed."""

    @property
    def is_flag(self) -> bool:
        return self.folder is None

    def __str__(self) -> str:
        return f"the --{self.name} command" if self.is_flag else f"the policy's {self.name} command"


def from_flag(name: str, text: str | None) -> Command | None:
    if text is not None and not text.strip():  # an unset shell variable would switch a test off
        raise input_error(f"--{name}", "the command is empty", "give a shell command, or leave it out")
    return None if text is None else Command(name, text)
