"""A stand-in for Terraform Cloud's side of run tasks, written from HashiCorp's documents."""

import hmac
import json
import os
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any

from tests.support.waiting import wait_for

KEY, TOKEN = "a key", "the-runs-token"
Json = dict[str, Any]
Reply = tuple[int, dict[str, str], bytes]


class Site(ThreadingHTTPServer):
    """Records each request as its method, path, Authorization header and body."""

    request_queue_size = 128

    def __init__(self, answer: Callable[[str, str], Reply]) -> None:
        self.requests: list[tuple[str, str, str | None, bytes]] = []
        requests = self.requests

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, content = answer(self.command, self.path)
                requests.append((self.command, self.path, self.headers.get("Authorization"), body))
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)

            do_PATCH = do_GET

            def log_message(self, *_: object) -> None:
                """Not wanted."""

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """A client that stops reading is no fault."""


class Service:
    """The API redirects to a plan in the archive, which is another host."""

    def __init__(self) -> None:
        self.api, self.archive = Site(self._answer), Site(lambda _, path: (200, {}, self._plans[path[1:]]))
        self.first_replies: list[Reply] = []
        """For the next requests to the API, in place of the usual ones."""
        self.unfinished: set[str] = set()
        """The runs whose plans answer 204."""
        self.open = threading.Event()
        self.open.set()
        self._plans: dict[str, bytes] = {}
        self._numbers = count()

    def request(self, plan: bytes, **changes: object) -> Json:
        self._plans[run := f"run-{next(self._numbers)}"] = plan
        return {
            "payload_version": 1,
            "stage": "post_plan",
            "access_token": TOKEN,
            "capabilities": {"outcomes": True},
            "run_id": run,
            "organization_name": "acme",
            "workspace_name": "prod",
            "task_result_callback_url": f"{self.api.url}/api/v2/task-results/{run}",
            "plan_json_api_url": f"{self.api.url}/api/v2/plans/{run}",
        } | changes

    def result(self, request: Json) -> Json:
        def sent() -> list[bytes]:
            own = (
                each for each in self.api.requests if each[1].endswith(f"task-results/{request['run_id']}")
            )
            return [body for *_, body in own]

        wait_for(sent, "the task's result")
        return dict(json.loads(sent()[-1])["data"])

    def _answer(self, method: str, path: str) -> Reply:
        self.open.wait()
        if self.first_replies:
            return self.first_replies.pop(0)
        if method == "GET" and path.rpartition("/")[2] in self.unfinished:
            return 204, {}, b""
        link = f"{self.archive.url}/{path.rpartition('/')[2]}"
        return (307, {"Location": link}, b"") if method == "GET" else (200, {}, b"{}")


class Task:
    """A running `hostspread run-task`."""

    def __init__(self, service: Service, process: "subprocess.Popen[str]") -> None:
        assert process.stdout
        self.service, self.process = service, process
        self.url = f"http://{process.stdout.readline().split()[-1]}"

    def send(self, request: Json | bytes, key: str = KEY) -> int:
        body = request if isinstance(request, bytes) else json.dumps(request).encode()
        return self.ask(
            "/", body, {"X-TFC-Task-Signature": hmac.new(key.encode(), body, "sha512").hexdigest()}
        )

    def ask(self, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> int:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(self.url + path, body, headers or {})) as reply:
                return int(reply.status)
        except urllib.error.HTTPError as error:
            return error.code

    def judge(self, plan: bytes, **changes: object) -> Json:
        request = self.service.request(plan, **changes)
        assert self.send(request) == 200
        return self.service.result(request)

    def stop(self) -> str:
        """Give its log."""
        self.process.terminate()
        return self.process.communicate()[0]


@contextmanager
def run_task(*options: str, env: dict[str, str] | None = None) -> Iterator[Task]:
    service = Service()
    command = [
        sys.executable,
        "-m",
        "hostspread",
        "run-task",
        "--listen=127.0.0.1:0",
        "--origin",
        service.api.url,
    ]
    variables = os.environ | (env or {}) | {"HOSTSPREAD_HMAC_KEY": KEY}
    with ExitStack() as stack:
        for site in service.api, service.archive:
            stack.enter_context(site)
            stack.callback(site.shutdown)
        process = subprocess.Popen(
            [*command, *options], env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        yield Task(service, process)
