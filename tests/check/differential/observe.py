"""Boots workloads on a real Nova, one server at a time, and notes what happens."""

import sqlite3
import time
from random import Random

from tests.check.differential.workloads import random_order, random_topology, random_workload
from tests.lab import control
from tests.lab.layout import OPTIONAL
from tests.support.project import new_project

PATIENCE_SECONDS = 900  # only to end a hang


def observe(seed, *, workloads, orders):
    """Start a lab of the seed's topology, and yield each workload with the outcome of each order."""
    random = Random(seed)
    topology = random_topology(random)
    with (
        control.temporary(topology, without=OPTIONAL) as lab,
        new_project(lab) as project,
    ):
        nova = Nova(lab, project.cloud)
        for _ in range(workloads):
            workload = random_workload(random)
            tried = dict.fromkeys(tuple(random_order(random, workload)) for _ in range(orders))
            runs = [{"order": order, "stranded": nova.boot(workload, order)} for order in tried]
            yield {"topology": topology, "workload": workload, "runs": runs}


class Nova:
    def __init__(self, lab, cloud):
        self._cells = [sqlite3.connect(lab.home("nova") / f"{name}.sqlite") for name in ("main", "cell0")]
        self._placement = sqlite3.connect(lab.home("placement") / "main.sqlite")
        self._compute = cloud.compute
        self._flavors = {flavor.name: flavor.id for flavor in cloud.compute.flavors()}
        self._images = {image.name: image.id for image in cloud.image.images()}

    def boot(self, workload, order):
        """Return the first server that Nova refuses or finds no host for, and leave the cloud empty."""
        groups = {name: self._group(name, group) for name, group in workload["groups"].items()}
        made, stranded, self._deadline = [], None, time.monotonic() + PATIENCE_SECONDS
        for name in order:
            reply = self._call("POST", "/servers", self._request(name, workload["servers"][name], groups))
            if reply.status_code != 400:
                made.append(reply.json()["server"]["id"])
            if reply.status_code == 400 or not self._becomes_active(made[-1]):
                stranded = name
                break
        for server in made:
            self._call("DELETE", f"/servers/{server}")
        while any(map(self._state, made)) or self._placement.execute("select 1 from allocations").fetchall():
            self._pause()
        return stranded

    def _group(self, name, group):
        rules = {"max_server_per_host": group["most"]} if group["policy"] == "anti-affinity" else {}
        body = {"server_group": {"name": name, "policy": group["policy"], "rules": rules}}
        return self._call("POST", "/os-server-groups", body).json()["server_group"]["id"]

    def _request(self, name, server, groups):
        body = {"flavorRef": self._flavors[server["flavor"]], "imageRef": self._images[server["image"]]}
        body |= {"availability_zone": server["zone"]} if server["zone"] else {}
        hints = {"group": groups[server["group"]]} if server["group"] else {}
        return {"server": {"name": name, "networks": "none", **body}, "os:scheduler_hints": hints}

    def _becomes_active(self, server_id):
        while (state := self._state(server_id)) not in ("active", "error"):
            self._pause()
        if state == "error":
            server = self._call("GET", f"/servers/{server_id}").json()["server"]
            assert "No valid host" in server["fault"]["message"], server
        return state == "active"

    def _state(self, server_id):
        """Polling the API would cost several times as much as the boots, so this reads Nova's databases."""
        query = "select vm_state from instances where uuid = ? and deleted = 0"
        return next(
            (row[0] for cell in self._cells for row in cell.execute(query, [server_id]).fetchall()), None
        )

    def _pause(self):
        assert time.monotonic() < self._deadline, "Nova seems to hang"
        time.sleep(0.05)

    def _call(self, method, path, body=None):
        reply = self._compute.request(path, method, json=body, microversion="2.64")
        assert reply.status_code <= 400, reply.text
        return reply
