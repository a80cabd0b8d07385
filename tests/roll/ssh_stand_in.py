"""Stands in for `ssh`, since no packet moves on the lab and its guests have no shell.

The real `ssh -G` says where the configuration leads. The few commands of the example's hooks are then done to
the guest at that address: `etcdctl` is the real one, and talks to the guest's real etcd.
"""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.lab.etcd_request import JOINED
from tests.lab.layout import HOST
from tests.support.commands import run
from tools.lab import ETCD
from tools.programs import SSH

CLIENT = """\
import json, sys
from http.client import HTTPConnection
connection = HTTPConnection("127.0.0.1", %d)
connection.request("POST", "/", json.dumps(sys.argv[1:]))
status, output = json.load(connection.getresponse())
print(output, end="")
sys.exit(status)
"""
UNREACHABLE = 255


class Network:
    """`requests` holds each etcd member's, by the name of its server."""

    def __init__(self, project, requests, bastion):
        self.project, self.requests, self.bastion = project, requests, bastion
        self._servers, self._seen = {}, set()

    def ssh(self, _option, configuration, host, *command):
        lines = run(SSH, "-G", "-F", configuration, host).stdout.splitlines()
        settings = dict(line.split(" ", 1) for line in lines)
        if settings.get("hostkeyalias") not in self._seen:
            self._servers = {_address(each): each for each in self.project.servers().values()}
            self._seen.add(settings.get("hostkeyalias"))
        server = self._servers.get(settings["hostname"])
        if not server or settings.get("proxyjump") != self.bastion:
            return UNREACHABLE, "no route to host"
        if not settings["hostkeyalias"].startswith(server.id):
            return UNREACHABLE, "the host key has changed"
        return self._carry_out(server, command)

    def _carry_out(self, server, command):
        guests = self.project.guests
        match command:
            case "curl", *_:
                return int(server.id not in guests.healthy()), ""
            case "etcdctl", *words:
                return self._etcdctl(server, words)
            case "sudo", "systemctl", "stop", "etcd":
                guests.make_sick(server.id)
            case "sudo", "etcd-join", cluster:
                [volume] = self.project.cloud.compute.get_server(server.id).attached_volumes
                ports = re.findall(r":(\d+)", self._translated(cluster, inward=True))
                guests.make_sick(server.id)
                (disk := self.project.lab.disk(volume["id"])).mkdir(parents=True, exist_ok=True)
                (disk / JOINED).write_text(json.dumps(list(map(int, ports))))
                guests.heal(server.id)
            case _:
                assert command[0] == "test", command
        return 0, ""

    def _etcdctl(self, server, words):
        endpoint = f"--endpoints=http://{HOST}:{self.requests[server.name].client_port}"
        words = [self._translated(word, inward=True) for word in words]
        done = subprocess.run([ETCD.with_name("etcdctl"), endpoint, *words], capture_output=True, text=True)
        return done.returncode, self._translated(done.stdout + done.stderr, inward=False)

    def _translated(self, text, *, inward):
        """Between a guest's address and the port on loopback at which its etcd really listens."""
        for address, server in self._servers.items():
            if request := self.requests.get(server.name):
                outer, inner = f"//{address}:2380", f"//{HOST}:{request.peer_port}"
                text = text.replace(outer, inner) if inward else text.replace(inner, outer)
        return text


def _address(server):
    return next((each["addr"] for network in server.addresses.values() for each in network), None)


@contextmanager
def ssh_on_path(network, folder):
    """Give a `PATH` on which `ssh` is the stand-in."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            words = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = json.dumps(network.ssh(*words))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(reply.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder.mkdir()
        (folder / "ssh").write_text(f"#!{sys.executable} -IS\n{CLIENT % server.server_port}")
        (folder / "ssh").chmod(0o755)
        try:
            yield os.pathsep.join([str(folder), os.environ["PATH"]])
        finally:
            server.shutdown()
