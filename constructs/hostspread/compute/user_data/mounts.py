"""The script that mounts a server's volumes in the guest."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from hostspread.compute.volumes import Volume
from hostspread.provider import Site

_PLAIN_PATH = re.compile(r"(/[A-Za-z0-9_.+@-]+)+/?")
# A guest that is booting already uses these, and would lose them behind a new mount.
_IN_USE = {"/bin", "/boot", "/etc", "/lib", "/lib64", "/sbin", "/usr", "/var", "/var/lib"}
_IN_USE_WITH_ALL_BELOW = "/dev", "/proc", "/run", "/sys", "/var/lib/cloud"


def mount_points(site: Site, volumes: Mapping[str, Volume]) -> dict[str, str]:
    """The key of the volume at each path. A folder comes before those within it."""
    keys: dict[str, str] = {}
    for key, volume in volumes.items():
        if volume.mount is None:
            continue
        if volume.shared:
            raise site.refusal(
                f"volume {key!r} is shared, and servers that mount one ordinary file system corrupt it",
                "leave out mount, and set up a cluster file system in user_data",
            )
        path = _checked(site, key, volume.mount)
        if keys.setdefault(path, key) != key:
            summary = f"volumes {keys[path]!r} and {key!r} are both mounted at {path}"
            raise site.refusal(summary, "give each its own path")
    return dict(sorted(keys.items()))


def mount_script(volume_ids: Mapping[str, str]) -> str:
    """`volume_ids` gives the id of the volume at each path."""
    return _template().replace("@VOLUMES@", " ".join(f"{id}:{path}" for path, id in volume_ids.items()))


def _checked(site: Site, key: str, given: object) -> str:
    text = str(given) if isinstance(given, str | PurePosixPath) else ""
    if not _PLAIN_PATH.fullmatch(text) or {".", ".."} & set(text.split("/")):
        raise site.refusal(
            f"mount of volume {key!r} is {given!r}",
            'give a whole path such as "/srv/data", with only letters, digits and / _ . + @ -',
        )
    path = PurePosixPath(text)
    if str(path) in _IN_USE or any(map(path.is_relative_to, _IN_USE_WITH_ALL_BELOW)):
        summary = f"volume {key!r} cannot be mounted at {path}, which the guest uses while it boots"
        raise site.refusal(summary, 'mount it at the folder of your service, such as "/var/lib/postgresql"')
    return str(path)


@cache
def _template() -> str:
    return Path(__file__).with_name("mount.sh").read_text("ascii")
