"""Plain JSON from a cloud's services, page after page."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]

_VERSIONS = {"compute": (2, 64), "placement": (1, 14)}  # the newest that is asked for


class Api:
    """`service` is openstacksdk's name for one, such as `compute` or `block_storage`."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def items(self, service: str, path: str, key: str, **query: object) -> Iterator[Json]:
        """Pages by marker, because the address in a `next` link is wrong behind some proxies."""
        while (page := self.get(service, path, **query))[key]:
            yield from page[key]
            links = page.get(f"{key}_links") or page.get(f"{key[:-1]}_links") or ()
            if not page.get("next") and not any(link["rel"] == "next" for link in links):
                return
            query["marker"] = page[key][-1]["id"]

    def get(self, service: str, path: str, **query: object) -> Any:
        api = getattr(self._connection, service)
        newest = service in _VERSIONS and api.get_endpoint_data().max_microversion
        version = min(newest, _VERSIONS[service]) if newest else None
        return api.get(path, params=query, microversion=version, raise_exc=True).json()
