"""`python -m tests.lab.services STATE SERVICE schema|serve`. To serve, standard input is a bound socket."""

import faulthandler
import gc
import os
import select
import signal
import socket
import sys
import threading
import time
from pathlib import Path

from tests.lab.layout import HOST, ON_DEMAND, Lab
from tests.lab.services import applications, messaging, schemas, sqlite, threads


def end_with(owner: int) -> None:
    import psutil

    try:
        process = psutil.Process(owner)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(1)
    finally:
        os._exit(1)


def stay_on_loopback() -> None:
    """Several options' defaults probe the default route or DNS on import."""
    from oslo_utils import netutils

    netutils.get_my_ipv4 = lambda: HOST
    netutils.get_my_ipv6 = lambda: "::1"
    socket.getfqdn = lambda name="": "localhost"


def serve(lab: Lab, service: str) -> None:
    from cheroot.wsgi import Server

    sqlite.queue_writers()
    sqlite.pool_connections()
    messaging.copy_requests()
    messaging.wake_listeners()
    threads.reuse_idle_workers()
    application = applications.load(lab, service)

    # What is loaded by now stays for good, and collections that walk it are a large share of the work.
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()

    listener = socket.socket(fileno=sys.stdin.fileno())
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = Server(listener.getsockname(), application, numthreads=40, request_queue_size=256, timeout=600)
    # Glance closes its input after a chunked upload, which would fail the connection's next request.
    server.keep_alive_conn_limit = 0 if service == "glance" else None
    server.bind = lambda *_: setattr(server, "socket", listener)
    server.prepare()
    lab.ready(service).touch()
    server.serve()


def main(state: str, service: str, action: str) -> None:
    gc.disable()
    lab = Lab.load(Path(state))
    faulthandler.register(signal.SIGUSR1)  # writes every thread's stack to the log
    sys.argv = [service, "--config-file", str(lab.conf(service))]
    os.environ[f"OS_{service.upper()}_CONFIG_DIR"] = str(lab.home(service))
    if lab.owner:
        threading.Thread(target=end_with, args=[lab.owner], daemon=True).start()
    if service in ON_DEMAND:
        select.select([sys.stdin], [], [])  # the first caller waits in the socket's queue
    threads.choose_over_eventlet(service)
    stay_on_loopback()
    if action == "schema":
        schemas.create(lab, service)
    else:
        serve(lab, service)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        sys.__excepthook__(type(error), error, error.__traceback__)
        os._exit(1)  # background threads would keep a failed service alive
