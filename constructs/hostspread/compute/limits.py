"""Nova's limits on a server's text, which it would enforce only minutes into an apply."""

from collections.abc import Mapping, Sequence

from hostspread.model import limits
from hostspread.model.intent import PREFIX
from hostspread.provider import Site, checks, literal_part


def user_data(site: Site, data: str | bytes) -> None:
    checks.intact(site, "user_data", data)
    user_data_size(site, len(literal_part(data).encode() if isinstance(data, str) else data))


def user_data_size(site: Site, size: int) -> None:
    if refused := limits.user_data_refusal(size):
        raise site.refusal(
            refused.summary,
            "pass gzip.compress(data, mtime=0), which cloud-init unpacks, or fetch large files at boot",
        )


def metadata(site: Site, items: Mapping[str, str] | None) -> dict[str, str]:
    checked = checks.mapping(site, "metadata", items, str)
    for key, value in checked.items():
        if refused := limits.metadata_refusal(literal_part(key) or "token", literal_part(value)):
            raise site.refusal(*refused)
        if key.startswith(PREFIX):
            raise site.refusal(
                f"metadata key {key!r} is reserved", f"choose one that does not start with {PREFIX}"
            )
    return checked


def tags(site: Site, given: Sequence[str]) -> list[str]:
    checked = checks.texts(site, "tags", given, longest=limits.TAG_LENGTH, or_token=True)
    if refused := limits.tags_refusal([literal_part(tag) or "token" for tag in checked]):
        raise site.refusal(*refused)
    return checked
