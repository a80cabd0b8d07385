"""Stands in for Octavia's health manager: sets operating statuses from the guests' health, every second."""

import logging
import time
from collections import defaultdict
from typing import Any

import requests
from octavia.db import api as database
from sqlalchemy import text

from tests.lab.layout import HOST, Lab

# A pool that is disabled or unused is not in HAProxy's configuration, so nothing reports on it.
MEMBERS = """
SELECT member.id, member.project_id, member.ip_address, member.weight, member.pool_id, pool.load_balancer_id,
       balancer.provider, coalesce(monitor.enabled, 0) AS monitored,
       member.enabled, member.operating_status AS status,
       pool.operating_status AS pool_status, balancer.operating_status AS balancer_status
FROM member JOIN pool ON pool.id = member.pool_id
JOIN load_balancer AS balancer ON balancer.id = pool.load_balancer_id
LEFT JOIN health_monitor AS monitor ON monitor.pool_id = pool.id
WHERE member.provisioning_status != 'DELETED' AND balancer.provisioning_status != 'DELETED'
  AND pool.enabled AND balancer.enabled
  AND pool.id IN (SELECT default_pool_id FROM listener UNION SELECT redirect_pool_id FROM l7policy)
"""
WORST_FIRST = ["ERROR", "DEGRADED", "ONLINE"]


def keep_reporting(lab: Lab) -> None:
    while True:
        time.sleep(1)
        try:
            report(lab)
        except Exception:
            logging.exception("Could not report the members' health")


def report(lab: Lab) -> None:
    with database.session().begin() as session:
        members = session.execute(text(MEMBERS)).all()
    guests = healthy_guests(lab) if any(member.monitored for member in members) else []
    pools, balancers, statuses = defaultdict(list), defaultdict(list), []
    for member in members:
        status = member_status(member, guests)
        statuses.append(("member", member.id, member.status, status))
        pools[member.pool_id].append(status)
    for member in {member.pool_id: member for member in members}.values():
        status = pool_status(pools[member.pool_id])
        statuses.append(("pool", member.pool_id, member.pool_status, status))
        balancers[member.load_balancer_id, member.balancer_status].append(status)
    for (balancer, old), of_pools in balancers.items():
        statuses.append(("load_balancer", balancer, old, min(of_pools, key=WORST_FIRST.index)))
    for table, id, old, new in statuses:
        if new != old:
            with database.session().begin() as session:
                update = text(f"UPDATE {table} SET operating_status = :new WHERE id = :id")
                session.execute(update, {"new": new, "id": id})


def member_status(member: Any, guests: list[Any]) -> str:
    if not member.enabled:
        return "OFFLINE"
    if not member.monitored:
        return "NO_MONITOR"
    if not any(
        guest["project_id"] == member.project_id
        and member.ip_address in guest["addresses"]
        and answers(guest)
        for guest in guests
    ):
        return "ERROR"
    return "DRAINING" if member.weight == 0 and member.provider != "ovn" else "ONLINE"  # OVN has no weights


def pool_status(of_members: list[str]) -> str:
    if not {"ONLINE", "NO_MONITOR"} & set(of_members):
        return "ERROR"
    return "DEGRADED" if "ERROR" in of_members else "ONLINE"


def healthy_guests(lab: Lab) -> Any:
    return requests.post(lab.url("nova") + "/lab/healthy_guests", json={}, timeout=60).json()["result"]


def answers(guest: Any) -> bool:
    """etcd answers clients only once it has joined its cluster."""
    port = guest["etcd_port"]
    try:
        return not port or bool(requests.get(f"http://{HOST}:{port}/version", timeout=3).ok)
    except requests.RequestException:
        return False
