"""Takes Terraform Cloud's requests, answers at once, and judges in the background."""

import asyncio
import hmac
import json
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from logging import getLogger
from tempfile import TemporaryFile

from aiohttp import ClientSession, ClientTimeout, DummyCookieJar, web
from yarl import URL

from hostspread.findings import input_error
from hostspread.operations.run_task.judge import Judging, Verdict, unjudged
from hostspread.operations.run_task.protocol import Origin, Task, Unjudged

MAX_BODY_BYTES = 2**20
BODY_SECONDS = 10
TASK_SECONDS = 300
"""From a request to its result. The service gives up after ten silent minutes."""
AT_ONCE, MOST_WAITING = 2, 200
_REGISTRATION = "test-token"


class Server:
    def __init__(self, *, key: bytes, origin: Origin, judging: Judging, log: Callable[[str], None]) -> None:
        self._key, self._origin, self._judging, self._log = key, origin, judging, log
        self._work: dict[URL, asyncio.Task[None]] = {}
        self._turns = asyncio.Semaphore(AT_ONCE)

    async def serve(self, host: str, port: int) -> None:
        """Until SIGTERM or Ctrl-C, and then until the work in hand is done."""
        stop = asyncio.Event()
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        getLogger("aiohttp.server").disabled = True  # it quotes a request that it cannot read
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.add_routes([web.post("/", self._take), web.get("/healthz", self._health)])
        runner = web.AppRunner(app, access_log=None, auto_decompress=False, keepalive_timeout=BODY_SECONDS)
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise input_error(
                "--listen", f"cannot listen there: {error.strerror}", "choose another address or port"
            ) from None
        self._log(f"listening on {host}:{runner.addresses[0][1]}")
        await stop.wait()
        await runner.cleanup()
        self._log(f"stopping, once {len(self._work)} tasks are done")
        await asyncio.gather(*self._work.values())

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok", "tasks": len(self._work)})

    async def _take(self, request: web.Request) -> web.Response:
        try:
            body = await asyncio.wait_for(request.read(), BODY_SECONDS)
        except TimeoutError:
            raise web.HTTPRequestTimeout from None
        signature = request.headers.get("X-TFC-Task-Signature", "").encode(errors="replace")
        if not hmac.compare_digest(signature, hmac.new(self._key, body, "sha512").hexdigest().encode()):
            raise web.HTTPUnauthorized(text="The signature is wrong. Give both sides the same key.")
        if (task := self._read(body)) and task.callback not in self._work:  # the service may send one again
            if len(self._work) >= MOST_WAITING:
                raise web.HTTPServiceUnavailable(
                    text="Too many tasks are waiting.", headers={"Retry-After": "30"}
                )
            self._work[task.callback] = asyncio.create_task(self._carry_out(task))
            self._work[task.callback].add_done_callback(lambda _: self._work.pop(task.callback))
        return web.Response()

    def _read(self, body: bytes) -> Task | None:
        """None for the request that the service sends when the task is registered."""
        sent = None
        with suppress(ValueError, RecursionError):
            sent = json.loads(body)
        token = str(sent.get("access_token") or "") if isinstance(sent, dict) else ""
        if not sent or not re.fullmatch(r"[!-~]+", token):
            raise web.HTTPBadRequest(text="This is not the request of a run task.")
        if token == _REGISTRATION:
            return None
        if not (callback := self._origin.admit(sent.get("task_result_callback_url"))):
            self._log("refused a request whose callback is not under --origin")
            raise web.HTTPBadRequest(text="The callback is not under --origin.")
        capabilities = sent.get("capabilities")
        return Task(
            run=re.sub(r"[^\w-]", "?", str(sent.get("run_id")))[:40],
            organization=str(sent.get("organization_name")),
            workspace=str(sent.get("workspace_name")),
            stage=str(sent.get("stage")),
            token=token,
            callback=callback,
            plan=sent.get("plan_json_api_url"),
            takes_outcomes=isinstance(capabilities, dict) and bool(capabilities.get("outcomes")),
        )

    async def _carry_out(self, task: Task) -> None:
        async with ClientSession(
            cookie_jar=DummyCookieJar(), timeout=ClientTimeout(sock_connect=30, sock_read=30)
        ) as session:
            verdict = await self._judge(task, session)
            failing = self._judging.failing(verdict.findings)
            taken = await task.report(session, verdict, failed=bool(failing))
        result = f"failed ({', '.join(sorted({each.rule for each in failing}))})" if failing else "passed"
        self._log(f"{task.run}: {result}" if taken else f"{task.run}: {result}, but the result was not taken")

    async def _judge(self, task: Task, session: ClientSession) -> Verdict:
        """A task takes its turn only with its whole plan in hand, so that a slow one holds up no other."""
        judging = self._judging.for_run(task.organization, task.workspace, task.stage)
        try:
            with TemporaryFile() as plan:  # private, and with no name
                async with asyncio.timeout(TASK_SECONDS):
                    await task.fetch_plan(session, self._origin, plan)
                    async with self._turns:
                        return await judging.in_own_process(plan)
        except Unjudged as reason:
            return unjudged(str(reason))
        except TimeoutError:
            return unjudged(f"that took over {TASK_SECONDS} s")
        except Exception as error:  # whatever it was, the task must fail, and not hang
            return unjudged(f"of a fault in hostspread ({type(error).__name__})")
