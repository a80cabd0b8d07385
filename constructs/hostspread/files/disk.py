"""Text from disk and back, with failures worded for the user."""

import io
import json
import os
import shutil
import stat
from pathlib import Path

from hostspread.files.limits import MAX_TEXT_BYTES, MIB
from hostspread.findings import input_error

FilePath = str | os.PathLike[str]

_PRIVATE = 0o600
_READ_FIXES: dict[type[Exception], str] = {
    IsADirectoryError: "name a file, not a folder",
    PermissionError: "give yourself permission to read it",
}


def read_text(path: FilePath, *, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Read UTF-8 or UTF-16, with or without a byte order mark. Every line ends in a line feed."""
    data = _read_bytes(Path(path), max_bytes)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding=json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        summary = "the file is not UTF-8 or UTF-16 text"
        raise input_error(f"{path}:{line}", summary, "save it as UTF-8", rule="bad-encoding") from None


def _read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # a pipe reports 0, so the read has its own bound
            data = file.read((size or max_bytes) + 1) if size <= max_bytes else b""
    except (OSError, ValueError) as error:
        summary = f"cannot read the file: {getattr(error, 'strerror', error)}"
        fix = _READ_FIXES.get(type(error), "check the path")
        raise input_error(str(path), summary, fix, rule="unreadable-file") from None
    if max(size, len(data)) > max_bytes:
        summary = f"the file is larger than the limit of {max_bytes / MIB:g} MiB"
        raise input_error(
            str(path), summary, "check that it is the right file, or split it", rule="too-large"
        )
    return data


def write_atomically(path: FilePath, content: str | bytes) -> None:
    """Replace a file whole, or leave it as it was. Missing folders are made, and permissions are kept."""
    _write(path, content, private=False)


def write_privately(path: FilePath, content: str | bytes) -> None:
    """As `write_atomically`, for what may hold secrets: other users can at no time read it.

    A file that its owner has shared with a group, and not with everyone, stays so.
    """
    _write(path, content, private=True)


def make_private(path: Path) -> None:
    """For a file that another program fills. One that is missing is made, empty."""
    if not path.exists():
        path.touch(_PRIVATE)
    elif path.stat().st_mode & stat.S_IRWXO:
        path.chmod(_PRIVATE)


def _write(path: FilePath, content: str | bytes, *, private: bool) -> None:
    data = content.encode() if isinstance(content, str) else content
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():  # such as /dev/stdout: not ours to replace
            Path(path).write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data, private=private)
    except OSError as error:
        summary = f"cannot write the file: {error.strerror}"
        fix = "choose a place that you can write to"
        raise input_error(str(path), summary, fix, rule="unwritable-file") from None


def _replace(target: Path, data: bytes, *, private: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.parent / f".hostspread-{os.urandom(8).hex()}.tmp"
    try:
        draft.touch(_PRIVATE if private or target.is_file() else 0o666, exist_ok=False)
        draft.write_bytes(data)
        if target.is_file() and not (private and target.stat().st_mode & stat.S_IRWXO):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
