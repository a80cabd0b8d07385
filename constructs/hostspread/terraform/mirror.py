"""A stand-in for a folder of Terraform files, to plan an edited copy and leave the folder as it is."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def mirrored(folder: Path, scratch: Path, edited: Mapping[str, str]) -> Iterator[Path]:
    """The twin of a folder, with the `edited` files in place of its own."""
    with TemporaryDirectory(dir=scratch) as parent:
        root = Path(parent, "root")
        twin = _opened(root, folder)
        # Folders within are real ones, so that a remote run's upload leaves out what it usually does.
        for inner, children, _ in os.walk(folder):
            children[:] = [name for name in children if name not in (".git", scratch.name)]
            _opened(root, Path(inner))
        for name, text in edited.items():
            (twin / name).unlink(missing_ok=True)  # or the text would go through the link
            (twin / name).write_text(text, "utf-8")
        yield twin


def _opened(root: Path, folder: Path) -> Path:
    """A folder's twin below `root`, in which files can be replaced. What lies above is linked, for `..`."""
    folder = folder.resolve()
    if folder.is_relative_to(root.resolve()):
        return folder
    for real in (*reversed(folder.parents), folder):
        twin = Path(root, *real.parts[1:])
        if twin.is_symlink():
            twin.unlink()
        if not twin.exists():
            twin.mkdir()
            with suppress(PermissionError):
                for entry in real.iterdir():
                    if entry.name != ".git":
                        (twin / entry.name).symlink_to(entry)
    return twin
