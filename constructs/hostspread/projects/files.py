"""The files of a user's project."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from hostspread.files import read_text, write_atomically, write_privately
from hostspread.files.local_state import make_state_private
from hostspread.findings import input_error, listed
from hostspread.projects.source import imports
from hostspread.provider.engine import Engine

_TEST = '''\
"""Run with `python -m unittest`. With a cloud.yaml from `hostspread inventory`, it also checks the fit."""

import runpy
import unittest
from pathlib import Path

from hostspread import check, declared

HERE = Path(__file__).parent
STACK = runpy.run_path(str(HERE / "main.py"))["stack"]


class Topology(unittest.TestCase):
    def test_check_finds_no_error(self):
        inventory = HERE / "cloud.yaml"
        report = check(STACK, inventory if inventory.exists() else None)
        self.assertFalse(report.errors, report)

    def test_the_servers_are_the_expected_ones(self):
        self.assertEqual(len(declared(STACK).servers), %(servers)d)
'''
NAMES = "main.py", "cdktf.json", "requirements.txt", "test_main.py"
_IGNORED = {
    "State and plans can hold secrets.": (
        *("*.tfstate", "*.tfstate.*", "state.json"),
        *("/p", "p.json", "/plan", "plan.out", "*plan*.bin", "*plan*.json", "*tfplan*", "*.plan"),
    ),
    "Credentials, keys and variables.": (
        *("clouds.yaml", "clouds.yml", "secure.yaml", "secure.yml", "*openrc*", ".env", ".envrc"),
        *("*.pem", "*.key", "id_rsa", "id_ecdsa", "id_ed25519", "*.tfvars", "*.tfvars.json", ".terraformrc"),
    ),
    "What tools write.": ("cdktf.out/", "cdktf.log", "crash.log", ".terraform/", ".venv/", "__pycache__/"),
}


def is_stack_name(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*", text))


def stack_name(given: str | None, folder: Path) -> str:
    if given is not None and not is_stack_name(given):
        raise input_error(
            "--stack", f"{given!r} cannot name a stack", "use letters, digits, '-', '_' and '.'"
        )
    return given or re.sub(r"[^A-Za-z0-9_]+", "-", folder.resolve().name).strip("-") or "main"


def program(
    about: str,
    engine: Engine,
    names: Iterable[str],
    body: Sequence[str],
    *,
    paths: bool = False,
    engine_names: Iterable[str] = (),
) -> str:
    """`names` are those that the body needs from hostspread, and `engine_names` those from CDKTF."""
    standard = ["from pathlib import Path", ""] if paths else []
    head = [f'"""{about}"""', "", *standard, *imports(engine, ["App", *engine_names])]
    return "\n".join([*head, *imports("hostspread", names), "", "app = App()", *body, "", "app.synth()", ""])


def require_free(folder: Path, names: Iterable[str], fix: str) -> None:
    if folder.exists() and not folder.is_dir():
        raise input_error(str(folder), "this is a file, not a folder", "name a folder")
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise input_error(str(folder), f"it already holds {listed(taken, 6)}; nothing was written", fix)


def write_project(
    folder: Path, stack: str, engine: Engine, files: Mapping[str, str], *, servers: int, shared: bool = False
) -> None:
    """`files` holds `main.py`, and whatever it reads. They are private, as user data will go there."""
    # A `shared` project also runs on machines that have no such path.
    python = "python" if shared or is_python_on_path() else shlex.quote(sys.executable)
    settings = {"language": "python", "app": f"{python} main.py", "sendCrashReports": "false", "context": {}}
    usual = {
        ".gitignore": _gitignore(folder),
        "cdktf.json": json.dumps(settings, indent=2) + "\n",
        "requirements.txt": _requirements(engine),
        "test_main.py": _TEST % {"servers": servers},
    }
    with suppress(OSError):  # the first write says why
        folder.mkdir(mode=0o700, parents=True)  # plans and cdktf.out will hold user data too
    for name, text in usual.items():
        write_atomically(folder / name, text)
    for name, text in files.items():
        write_privately(folder / name, text)
    if not shared:
        make_state_private(folder, stack)


def is_python_on_path() -> bool:
    """Whether `python` is the one that has hostspread."""
    return Path(shutil.which("python") or "").parent == Path(sys.executable).parent


def _gitignore(folder: Path) -> str:
    """The user's own lines, if the folder has such a file, and then those of ours that it lacks."""
    file = folder / ".gitignore"
    own = read_text(file).rstrip("\n") if file.exists() else ""
    paragraphs = [own] if own else []
    for heading, patterns in _IGNORED.items():
        if lacking := [each for each in patterns if each not in own.splitlines()]:
            paragraphs.append("\n".join([f"# {heading}", *lacking]))
    return "\n\n".join(paragraphs) + "\n"


def _requirements(engine: Engine) -> str:
    """hostspread is not on PyPI, so its line names where it was installed from."""
    extras = "cloud,cdktn" if engine == "cdktn" else "cloud"
    origin = json.loads(metadata.distribution("hostspread").read_text("direct_url.json") or "{}")
    source = f"=={metadata.version('hostspread')}"
    if url := origin.get("url"):
        parts = urlsplit(url)
        if parts.scheme != "ssh":  # anywhere else, what stands before an @ may be a token
            url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        vcs, inner = origin.get("vcs_info"), origin.get("subdirectory")
        if vcs:  # the pip of Python 3.11 refuses a repository with no host
            url = url.replace("file:///", "file://localhost/", 1)
        source = f" @ {vcs['vcs']}+{url}@{vcs['commit_id']}" if vcs else f" @ {url}"
        source += f"#subdirectory={inner}" if inner else ""
    lines = [f"hostspread[{extras}]{source}"]
    for name in engine, "constructs":
        try:
            lines.append(f"{name}=={metadata.version(name)}")
        except metadata.PackageNotFoundError:
            continue
    return "\n".join(lines) + "\n"
