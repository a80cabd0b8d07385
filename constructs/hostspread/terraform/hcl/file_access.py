"""Keeps `file()` and its like within the folder and its modules.

Their paths are known only when Terraform evaluates them. So each call is rewritten to look in a tree of links
to the files that may be read, and gives an unknown value for a path that is outside.
"""

import os
import re
from pathlib import Path

from hostspread.terraform.boundary import PRIVATE_NAME, STATE_NAME, Boundary, real_path
from hostspread.terraform.hcl.files import quoted
from hostspread.terraform.hcl.names import OURS, UNKNOWN

READ_ONE_FILE = (
    *("file", "fileexists", "filebase64", "filebase64sha256", "filebase64sha512"),
    *("filemd5", "filesha1", "filesha256", "filesha512"),
)
GUARDED = (*READ_ONE_FILE, "fileset", "templatefile", "templatestring", "pathexpand")
"""The functions that can look at the machine."""

# A template is evaluated as it stands, so one that calls any of these is not.
_CALLS_ONE = rf"\b({'|'.join(GUARDED)})(\s|(#|//)[^\n]*\n|/\*(?s:.*?)\*/)*\("
_PLAIN_PATTERN = r"^([\pL\pN_*?/ -]|\.[\pL\pN_*?]|\.?\{\w+(,\w+)*\}|\[[\w-]+\])*$"
"""A pattern that cannot spell `..`."""
# A configuration can give a new meaning to any name, but not to a function: this is unknown whatever it does.
_NOT_READ = f'format("%s%s", timestamp(), {UNKNOWN})'


def twin(root: Path, path: Path) -> Path:
    """Where an absolute path is in a tree that repeats the file system."""
    return Path(root, *path.parts[1:])


class FileAccess:
    def __init__(self, boundary: Boundary, copy: Path, readable: Path) -> None:
        """The modules are repeated below `copy`. The tree of links goes below `readable`."""
        self._boundary, self._copy, self._readable = boundary, copy, readable
        self.used = False

    def guarded(self, function: str) -> tuple[str, str]:
        """What to put before and after the arguments of a call."""
        self.used = True
        match function:
            case "pathexpand":  # the home folder is outside, so its name stays unsaid
                return "tostring(", ")"
            case "templatestring":
                call = f"[for text in [{_harmless('given[0]', 'given[0]')}] : {function}(text, given[1])][0]"
            case "templatefile":
                read = f"{function}({_harmless('file(name)', 'name')}, given[1])"
                call = f"[for name in [{self._path('file')}] : {read}][0]"
            case "fileset":
                pattern = f"can(regex({quoted(_PLAIN_PATTERN)}, given[1])) ? given[1] : {_NOT_READ}"
                call = f"{function}({self._path('folder')}, {pattern})"
            case _:
                call = f"{function}({self._path('file')})"
        return "[for given in [[", f"]] : {call}][0]"

    def _path(self, kind: str) -> str:
        """Whatever the first argument is, this is below the tree of links, or unknown."""
        inner = f"trimprefix(abspath(given[0]), {quoted(f'{self._copy}/')})"
        real = f'format("/%s", trimprefix({inner}, "/"))'
        within = f"can(regex(local.{OURS}inside, real)) && !can(regex(local.{OURS}closed_{kind}, real))"
        chosen = f"[for real in [{real}] : {within} ? real : {_NOT_READ}][0]"
        return f'format("%s%s", {quoted(str(self._readable))}, abspath({chosen}))'

    def prepare(self) -> dict[str, str]:
        """Make the tree of links. Gives the locals that tell a closed path from a missing one."""
        if not self.used:
            return {}
        folders = self._boundary.folders
        tops = sorted(each for each in folders if not Boundary(folders - {each}).holds(each))
        links_out = [link for top in tops for link in self._link(top)]
        closed = "|".join([f".*/{STATE_NAME}", *map(_escaped, links_out)])
        above = {parent for link in links_out for parent in link.parents}
        patterns = {
            "inside": f"^({'|'.join(map(_escaped, tops))})(/[^./~][^/]*)*$",
            "closed_file": f"^({closed})(/|$)",
            "closed_folder": f"^({closed})(/|$)" + "".join(f"|^{_escaped(each)}$" for each in sorted(above)),
        }
        return {f"{OURS}{name}": f"${{{quoted(pattern)}}}" for name, pattern in patterns.items()}

    def _link(self, top: Path) -> list[Path]:
        """Gives the links that are left out, as they lead outside."""
        left_out = []
        for parent, folders, files in os.walk(top):
            twin(self._readable, Path(parent)).mkdir(parents=True, exist_ok=True)
            folders[:] = [name for name in folders if not re.fullmatch(PRIVATE_NAME, name)]
            for path in (Path(parent, name) for name in (*folders, *files)):
                link = twin(self._readable, path)
                if re.fullmatch(PRIVATE_NAME, path.name):
                    continue
                if not path.is_symlink():
                    if path.is_file():
                        link.symlink_to(path)
                elif self._boundary.holds(path):
                    link.symlink_to(twin(self._readable, real_path(path)))
                else:
                    left_out.append(path)
        return left_out


def _harmless(template: str, result: str) -> str:
    return f"length(regexall({quoted(_CALLS_ONE)}, {template})) == 0 ? {result} : {_NOT_READ}"


def _escaped(path: Path) -> str:
    """For Terraform's regular expressions."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", str(path))
