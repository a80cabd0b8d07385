"""Designate's central service and worker, with a name server that has every change at once."""

import logging
import threading
import time
from typing import Any

from designate import dnsutils, objects, storage
from designate.central import service as central
from designate.conf import CONF
from designate.context import DesignateContext
from designate.manage.database import DatabaseCommands
from designate.producer.tasks import PeriodicIncrementSerialTask
from designate.worker import service as worker
from designate.worker.tasks.zone import PollForZone

from tests.lab.layout import HOST

ADDRESS = {"host": HOST, "port": 53}  # Designate requires one, but nothing is sent to it
POOL = {
    "ns_records": [{"hostname": "ns.lab.test.", "priority": 1}],
    "nameservers": [ADDRESS],
    "targets": [{"type": "fake", "masters": [ADDRESS], "options": []}],
}


def start() -> None:
    dnsutils.notify = lambda *_, **__: None
    PollForZone._get_serial = served_serial
    DatabaseCommands().sync()
    services = central.Service(), worker.Service()
    fill_default_pool()
    for service in services:
        service.start()
    threading.Thread(target=keep_publishing).start()


def admin() -> Any:
    return DesignateContext.get_admin_context(all_tenants=True)


def served_serial(poll: Any) -> Any:
    return 0 if poll.zone.action == "DELETE" else storage.get_storage().get_zone(admin(), poll.zone.id).serial


def fill_default_pool() -> None:
    pool = storage.get_storage().get_pool(admin(), CONF["service:central"].default_pool_id)
    pool.update(objects.Pool.from_dict(POOL))
    storage.get_storage().update_pool(admin(), pool)


def keep_publishing() -> None:
    """The one task of Designate's producer without which a changed record stays PENDING."""
    task = PeriodicIncrementSerialTask()
    task.my_partitions = range(4096)
    while True:
        time.sleep(1)
        try:
            task()
        except Exception:
            logging.exception("Could not publish the changed zones")
