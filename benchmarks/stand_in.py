"""A read-only stand-in for OpenStack's lists, for sizes that the lab cannot hold."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]
PAGE = 1000
_VERSIONS = {
    "compute": ("v2.1", "2.96"),
    "network": ("v2.0", ""),
    "block-storage": ("v3", "3.70"),
    "identity": ("v3", ""),
}


@contextmanager
def serving(lists: Mapping[str, tuple[str, list[Json]]]) -> Iterator[dict[str, str]]:
    """`lists` gives a key and records for the end of each path. It yields the variables to log in."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path, query = urlsplit(self.path).path, dict(parse_qsl(urlsplit(self.path).query))
            found = next((lists[end] for end in lists if path.endswith(end)), None)
            self.answer(_page(*found, query) if found else _version(root, path.split("/")[1]))

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(_token(root))

        def answer(self, body: Json) -> None:
            self.send_response(200)
            self.send_header("X-Subject-Token", "token")
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_: object) -> None:
            """Not wanted."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        root = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        names = "USER_ID", "PASSWORD", "PROJECT_ID"
        yield {"OS_AUTH_URL": f"{root}/identity/v3", **{f"OS_{name}": "admin" for name in names}}
        server.shutdown()


def _page(key: str, records: list[Json], query: Mapping[str, str]) -> Json:
    start = int(query.get("offset", 0))
    if "marker" in query:
        start = 1 + next(number for number, each in enumerate(records) if each["id"] == query["marker"])
    links = [{"rel": "next"}] if start + PAGE < len(records) else []
    return {key: records[start : start + PAGE], f"{key}_links": links}


def _version(root: str, service: str) -> Json:
    name, newest = _VERSIONS[service]
    links = [{"rel": "self", "href": f"{root}/{service}/{name}"}]
    microversions = {"version": newest, "min_version": name[1:]} if newest else {}
    return {"version": {"id": name, "status": "CURRENT", "links": links, **microversions}}


def _token(root: str) -> Json:
    admin = {"id": "admin", "name": "admin", "domain": {"id": "default", "name": "Default"}}
    catalog = [
        {
            "type": service,
            "endpoints": [{"interface": "public", "region": "one", "url": f"{root}/{service}/{name}"}],
        }
        for service, (name, _) in _VERSIONS.items()
    ]
    token = {"expires_at": "2999-01-01T00:00:00Z", "methods": ["password"], "catalog": catalog}
    return {"token": token | {"user": admin, "project": admin, "roles": [admin]}}
