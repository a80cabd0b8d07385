"""Turns `user_data` and a server's mounts into the provider's one argument."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from hostspread.compute import limits
from hostspread.files.limits import MAX_TEXT_BYTES
from hostspread.provider import Site, checks, literal_part, verbatim_user_data

from . import multipart
from .cloud_config import HEADER, cloud_config
from .mounts import mount_script
from .validation import check_cloud_config

UserData: TypeAlias = str | bytes | Mapping[str, Any] | Sequence[str | bytes | Mapping[str, Any] | None]
"""Text or bytes to deliver exactly, a dict of cloud-config, or a list of these."""


def user_data_for(site: Site, given: UserData | None, volume_ids: Mapping[str, str]) -> str | None:
    """`volume_ids` gives the id of the volume to mount at each path."""
    if isinstance(given, list | tuple):
        named = {f"user_data[{index}]": one for index, one in enumerate(given)}
    else:
        named = {"user_data": given}
    own = {name: data for name, one in named.items() if (data := _checked(site, name, one))}
    if not volume_ids and not (own and isinstance(given, list | tuple)):
        return verbatim_user_data(own["user_data"]) if own else None
    parts = [multipart.boot_hook(mount_script(volume_ids))] if volume_ids else []
    parts += (_part(site, name, data, is_first=index == 0) for index, (name, data) in enumerate(own.items()))
    whole = multipart.joined(parts)
    limits.user_data_size(site, len(literal_part(whole).encode()) + sum(part.hidden_size for part in parts))
    return verbatim_user_data(whole)


def _checked(site: Site, name: str, given: object) -> str | bytes | None:
    if not isinstance(given, str | bytes | Mapping | None):
        checks.intact(site, name, given)
        fix = "give text, bytes for gzip, a dict of cloud-config, or one list of these"
        raise site.refusal(f"{name} is of type {type(given).__name__}", fix)
    if not given:
        return None
    data = cloud_config(site, given) if isinstance(given, Mapping) else given
    limits.user_data(site, data)
    if not isinstance(given, Mapping):
        check_cloud_config(f"{site.place}: {name}", _text_of(data))
    return data


def _part(site: Site, name: str, data: str | bytes, *, is_first: bool) -> multipart.Part:
    text = _text_of(data)
    if multipart.is_message(text):
        return multipart.part_of(text)  # cloud-init looks for no message within a gzipped part
    if not text.isascii() or (text.lstrip().startswith(HEADER) and not is_first):
        data = _unpacked(data)  # cloud-init would garble it, or let it replace the lists of earlier parts
    if not text.lstrip().startswith(("#", "${")):
        site.warn(
            "user-data-skipped",
            f"{name} goes to cloud-init as one of several parts, and has no first line that cloud-init knows",
            "start it with `#!/bin/sh` or `#cloud-config`; lists and mounts need cloud-init",
        )
    return multipart.part_of(data)


def _text_of(data: str | bytes) -> str:
    """As cloud-init will read it."""
    unpacked = _unpacked(data)
    return unpacked if isinstance(unpacked, str) else unpacked.decode(errors="replace")


def _unpacked(data: str | bytes) -> str | bytes:
    if isinstance(data, bytes):
        with suppress(zlib.error):
            return zlib.decompressobj(wbits=31).decompress(data, MAX_TEXT_BYTES)
    return data
