"""Plain JSON from a cloud's services, page after page."""

from collections.abc import Iterator, Mapping
from typing import Any

Json = dict[str, Any]

_VERSIONS = {"compute": (2, 64), "placement": (1, 14)}


class Api:
    """`service` is openstacksdk's name for one, such as `compute` or `block_storage`.

    `newest` gives, by service, the newest microversion to ask for.
    """

    def __init__(self, connection: Any, newest: Mapping[str, tuple[int, int]] = _VERSIONS) -> None:
        self._connection, self._newest = connection, newest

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
        offered = service in self._newest and api.get_endpoint_data().max_microversion
        version = min(offered, self._newest[service]) if offered else None
        return api.get(path, params=query, microversion=version, raise_exc=True).json()
