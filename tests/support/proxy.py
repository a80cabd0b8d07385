"""A proxy in front of a lab's APIs that records requests, and fails those that a test chooses."""

import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tests.lab.layout import HOST
from tests.support.faults import FAILURES, REPLIES, Failure, Fault, Reply, Request
from tests.support.project import Project

NOT_PASSED_ON = {"host", "connection", "keep-alive", "content-length", "transfer-encoding", "accept-encoding"}
ADDRESS = re.compile(re.escape(HOST) + r":\d+")


class Proxy:
    """`env` and `admin_env` are the project's, but lead through the proxy, as does the catalog they get."""

    def __init__(self, project: Project) -> None:
        self.log: list[Request] = []
        self._lab = project.lab
        self._faults: list[Fault] = []
        self._lock, self._cleared = threading.Lock(), threading.Event()
        self._servers = [Server(self, service) for service in self._lab.ports]
        self._addresses = {
            f"{HOST}:{self._lab.ports[server.service]}": f"{HOST}:{server.server_port}"
            for server in self._servers
        }
        self.env, self.admin_env = (
            {name: self._redirect(value) for name, value in variables.items()}
            for variables in (project.env, project.admin_env)
        )
        for server in self._servers:
            threading.Thread(target=server.serve_forever, args=[None], daemon=True).start()

    def inject(
        self,
        effect: Failure | Reply | Callable[[], object],
        *,
        nth: int = 1,
        times: int | None = 1,
        after: bool = False,
        hang_seconds: float | None = None,
        each_kind: bool = False,
        **patterns: str,
    ) -> Fault:
        """Fail requests, give a reply of the test's own, or call a function and let them through.

        Args:
            nth: The first of the matching requests to strike.
            times: How many to strike. None is all, until `clear`.
            after: Let the cloud carry the request out first, so that only its reply is lost.
            hang_seconds: When a `hang` closes the connection. Left out, at `clear`.
            each_kind: Strike the first request of each kind instead, from Terraform and from others.
            patterns: Regular expressions for the `service`, `method`, `path`, `body`, `agent`, `kind`.
        """
        assert callable(effect) or isinstance(effect, Reply) or effect in FAILURES, (
            f"{effect!r} is not one of {FAILURES}"
        )
        assert all(hasattr(Request, name) for name in patterns), f"a request lacks one of {list(patterns)}"
        fault = Fault(
            effect=effect,
            patterns=patterns,
            nth=nth,
            times=times,
            after=after,
            hang_seconds=hang_seconds,
            each_kind=each_kind,
        )
        self._faults.append(fault)
        return fault

    def requests(self, **patterns: str) -> list[Request]:
        return [request for request in self.log if request.matches(**patterns)]

    def clear(self) -> None:
        """Remove every fault, and end every hang. The log stays."""
        with self._lock:
            self._faults.clear()
            self._cleared.set()
            self._cleared = threading.Event()

    def close(self) -> None:
        self.clear()
        for server in self._servers:
            server.stop()

    def answer(self, request: Request, headers: dict[str, str], body: bytes) -> Reply | None:
        with self._lock:
            self.log.append(request)
            faults, cleared = [fault for fault in self._faults if fault.strikes(request)], self._cleared
        reply = None
        for fault in sorted(faults, key=lambda fault: fault.after):
            if fault.after:
                reply = reply or self._forward(request, headers, body)
            if callable(fault.effect):
                fault.effect()
                continue
            if isinstance(fault.effect, Reply):
                return fault.effect
            request.failure = fault.effect
            if fault.effect == "hang":
                cleared.wait(fault.hang_seconds)
            return REPLIES.get(fault.effect)
        return reply or self._forward(request, headers, body)

    def _forward(self, request: Request, headers: dict[str, str], body: bytes) -> Reply:
        with closing(HTTPConnection(HOST, self._lab.ports[request.service])) as connection:
            connection.request(request.method, request.path, body or None, headers)
            reply = connection.getresponse()
            content = self._redirect(reply.read().decode("latin-1")).encode("latin-1")
        kept = [(name, value) for name, value in reply.getheaders() if name.lower() not in NOT_PASSED_ON]
        return Reply(reply.status, [(name, self._redirect(value)) for name, value in kept], content)

    def _redirect(self, text: str) -> str:
        """Point the catalog, version documents and links to further pages at the proxy."""
        return ADDRESS.sub(lambda found: self._addresses.get(found[0], found[0]), text)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, proxy: Proxy, service: str) -> None:
        super().__init__((HOST, 0), Handler)
        self.proxy, self.service = proxy, service

    def stop(self) -> None:
        self.socket.shutdown(socket.SHUT_RDWR)  # wakes `serve_forever`, which does not poll
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self) -> None:
        body = self._read_body()
        request = Request(
            service=self.server.service,
            method=self.command,
            path=self.path,
            body=body.decode(errors="replace"),
            agent=self.headers.get("User-Agent", ""),
        )
        headers = {name: value for name, value in self.headers.items() if name.lower() not in NOT_PASSED_ON}
        reply = self.server.proxy.answer(request, headers, body)
        if not reply:
            self.close_connection = True
            return
        request.status = reply.status
        self.send_response_only(reply.status)
        for name, value in [*reply.headers, ("Content-Length", str(len(reply.body)))]:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def handle(self) -> None:
        with suppress(ConnectionError):  # tests kill clients on purpose
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are in `Proxy.log`."""

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body


@contextmanager
def fault_proxy(project: Project) -> Iterator[Proxy]:
    with closing(Proxy(project)) as proxy:
        yield proxy
