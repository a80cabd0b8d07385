"""Plain JSON to and from a cloud's services, page after page."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NoReturn

from hostspread.cloud.errors import as_cloud_errors
from hostspread.cloud.records import R, read_record

if TYPE_CHECKING:
    from requests import Response

Json = dict[str, Any]

# From 2.69, Nova also lists the servers of a cell that does not answer.
_VERSIONS = {"compute": (2, 69), "placement": (1, 14)}


class Api:
    """`service` is openstacksdk's name for one, such as `compute` or `block_storage`.

    `newest` gives, by service, the newest microversion to ask for. Every failure, even a key that a reply
    lacks, is a `CloudError`.
    """

    def __init__(self, connection: Any, newest: Mapping[str, tuple[int, int]] = _VERSIONS) -> None:
        self._connection, self._newest = connection, newest

    def up_to(self, service: str, version: tuple[int, int]) -> "Api":
        return Api(self._connection, {**self._newest, service: version})

    def records(self, kind: type[R], service: str, path: str, **query: object) -> Iterator[R]:
        return (read_record(kind, each) for each in self.items(service, path, **query))

    def items(self, service: str, path: str, key: str | None = None, /, **query: object) -> Iterator[Json]:
        """Pages by marker, because the address in a `next` link is wrong behind some proxies.

        `key` names the list in each reply. Left out, it is the name that ends the path.
        """
        key = key or path.removesuffix("/detail").rpartition("/")[2].replace("-", "_")
        while (page := self.get(service, path, **query))[key]:
            yield from page[key]
            links = page.get(f"{key}_links") or page.get(f"{key[:-1]}_links") or ()
            more = page.get("next") or page.get("links", {}).get("next")  # Glance; Designate
            if not more and not any(link["rel"] == "next" for link in links):
                return
            query["marker"] = page[key][-1]["id"]

    def get(self, service: str, path: str, **query: object) -> Any:
        return self._request(service, "GET", path, params=query)

    def send(self, service: str, method: str, path: str, body: Json | None = None) -> Json:
        """A POST that fails is not sent again, as it may have been carried out."""
        return self._request(service, method, path, json=body)

    def _request(self, service: str, method: str, path: str, **options: object) -> Json:
        with as_cloud_errors():
            api = getattr(self._connection, service)
            offered = service in self._newest and api.get_endpoint_data().max_microversion
            version = min(offered, self._newest[service]) if offered else None
            headers = {"Accept": "application/json"}
            response = api.request(
                path, method, headers=headers, microversion=version, raise_exc=True, **options
            )
        return _Reply(response)


class Service:
    """One service of one region: the connection's own, unless another is named."""

    def __init__(self, connection: Any, region: str | None = None) -> None:
        config = connection.config
        if region and region != config.get_region_name("compute"):
            interface = config.get_interface("compute")
            connection = type(connection)(session=connection.session, region_name=region, interface=interface)
        self._api = Api(connection)


class _Reply(Json):
    def __init__(self, response: "Response") -> None:
        self._response = response
        try:
            super().__init__((response.content and response.json()) or {})  # Neutron answers a tag with null
        except (TypeError, ValueError):
            if response.status_code != 202:  # some services accept a request in plain words
                self._refuse("is not JSON")

    def __missing__(self, key: str) -> NoReturn:
        self._refuse(f"has no {key!r}")

    def _refuse(self, fault: str) -> NoReturn:
        from hostspread.cloud.session import UnexpectedReply

        with as_cloud_errors():
            raise UnexpectedReply(self._response, fault)
