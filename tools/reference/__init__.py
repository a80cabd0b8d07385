"""The manual's generated pages. `python -m tools.reference` writes them, and runs in `.venv`."""

from tools.reference import api, commands, rules


def pages() -> dict[str, str]:
    """The text of each page, by its name in `docs/`."""
    lines = {"api.md": api.lines(), "commands.md": commands.lines(), "rules.md": rules.lines()}
    return {name: "\n".join(page) for name, page in lines.items()}
