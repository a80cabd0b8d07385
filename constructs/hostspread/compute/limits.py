"""Nova's limits on a server's text, which it would enforce only minutes into an apply."""

import re
from collections.abc import Mapping, Sequence

from hostspread.placement.intent import PREFIX
from hostspread.provider import Site, checks, literal_part, verbatim_user_data

USER_DATA_BYTES = 65535 // 4 * 3  # Nova counts it after base64
TAGS, TAG_LENGTH = 50, 60
METADATA_LENGTH = 255
_METADATA_KEY = re.compile(r"[A-Za-z0-9_:. -]*")


def user_data(site: Site, data: str | bytes | None) -> str | None:
    if not isinstance(data, str | bytes | None):
        raise site.refusal(f"user_data is of type {type(data).__name__}", "give text, or bytes for gzip")
    if not data:
        return None
    size = len(literal_part(data).encode() if isinstance(data, str) else data)
    if size > USER_DATA_BYTES:
        raise site.refusal(
            f"user_data has {size:,} bytes, and Nova allows {USER_DATA_BYTES:,} (65,535 after base64)",
            "pass gzip.compress(data, mtime=0), which cloud-init unpacks, or fetch large files at boot",
        )
    return verbatim_user_data(data)


def metadata(site: Site, items: Mapping[str, str] | None) -> dict[str, str]:
    checked = checks.mapping(site, "metadata", items, str)
    for key, value in checked.items():
        if not _METADATA_KEY.fullmatch(literal_part(key)):
            raise site.refusal(
                f"Nova refuses the metadata key {key!r}", "use only A-Z, a-z, 0-9, space and - _ : ."
            )
        if key.startswith(PREFIX):
            raise site.refusal(
                f"metadata key {key!r} is reserved", f"choose one that does not start with {PREFIX}"
            )
        if (length := len(literal_part(value))) > METADATA_LENGTH:
            raise site.refusal(
                f"metadata {key!r} has {length} characters, and Nova allows {METADATA_LENGTH}",
                "shorten it, or move it to user_data",
            )
    return checked


def tags(site: Site, given: Sequence[str]) -> list[str]:
    checked = checks.texts(site, "tags", given, longest=TAG_LENGTH)
    if len(checked) > TAGS:
        raise site.refusal(f"there are {len(checked)} tags, and Nova allows {TAGS}", "move some to metadata")
    for tag in checked:
        if "," in tag or "/" in tag:
            raise site.refusal(f"Nova refuses the tag {tag!r}", "remove ',' and '/', or move it to metadata")
    return checked
