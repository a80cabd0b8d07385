"""Kills and revives hosts and guests at a test's request. `tests/lab/guests.py` is the client."""

import threading
import time
from contextlib import ExitStack
from typing import Any

from nova import context, objects
from webob import Request, Response

from tests.lab.journal import Cause
from tests.lab.services import disks, outages
from tests.lab.services.guest import Guest
from tests.lab.services.hypervisor import Hypervisor


class Controls:
    """A `project_id` of None stands for every project."""

    def __init__(self, managers: dict[str, Any]) -> None:
        self._managers = managers
        self._cleaning = threading.Lock()

    def beside(self, nova: Any) -> Any:
        """A WSGI application that serves `POST /lab/METHOD`, and leaves the rest to Nova."""
        calls: list[Any] = [
            self.fail_host,
            self.revive_host,
            self.set_sick,
            self.healthy_guests,
            self.copy_volume,
        ]
        routes = {f"/lab/{call.__name__}": call for call in calls}

        def application(environ: Any, start_response: Any) -> Any:
            call = routes.get(environ["PATH_INFO"])
            responder = Response(json={"result": call(**Request(environ).json)}) if call else nova
            return responder(environ, start_response)

        return application

    def fail_host(self, host: str, project_id: str | None, guests_die: bool, forced_down: bool) -> None:
        outages.current.setdefault((host, project_id), outages.Outage()).forced_down = forced_down
        if guests_die:
            for guest in self._guests(host, project_id):
                guest.cut_power(Cause.HOST_DIED)

    def revive_host(self, host: str, project_id: str | None) -> None:
        """Do what a starting nova-compute does. Unless configured to, it starts no guest that has died."""
        outage = outages.current.pop((host, project_id))
        manager, admin = self._managers[host], context.get_admin_context(read_deleted="yes")
        admin.update_store()  # this thread's last caller may have seen other outages
        self._clean_up_evacuated()
        for guest in self._guests(host, project_id):
            manager.driver.report_power(guest)
            if (instance := objects.Instance.get_by_uuid(admin, guest.id, ["flavor"])).deleted:
                manager.driver.destroy(admin, instance, None)
        admin = context.get_admin_context()
        for instance in objects.InstanceList.get_by_host(admin, host, ["info_cache", "metadata"]):
            if project_id in (None, instance.project_id):
                manager._init_instance(admin, instance)
                if not instance.deleted:
                    manager._query_driver_power_state_and_sync(admin, instance)
        for deliver in outage.held_messages:
            deliver()

    def set_sick(self, server_id: str, sick: bool) -> bool:
        """Say whether the server has a running guest."""
        guests = [guest for guest in Hypervisor.all_guests() if guest.id == server_id and guest.running]
        for guest in guests:
            guest.set_sick(sick)
        return bool(guests)

    def healthy_guests(self) -> list[dict[str, Any]]:
        return [
            {
                "id": guest.id,
                "project_id": guest.project_id,
                "addresses": [address for port in list(guest.addresses.values()) for address in port],
                "etcd_port": guest.request and guest.request.client_port,
            }
            for guest in Hypervisor.all_guests()
            if guest.healthy
        ]

    def copy_volume(self, volume_id: str, copy_id: str) -> None:
        """Copy it as it is at one instant, as a real snapshot does."""
        with ExitStack() as held:
            for guest in Hypervisor.all_guests():
                if volume_id in guest.exclusive_volumes:
                    held.enter_context(guest.held_still())
            disks.copy(Hypervisor.lab.disk(volume_id), Hypervisor.lab.disk(copy_id))

    def keep_cleaning_up(self) -> None:
        """A host that was only forced down is never revived, so it acts as if rebooted once evacuated."""
        while True:
            time.sleep(1)
            self._clean_up_evacuated()

    def _clean_up_evacuated(self) -> None:
        """Without this part of nova-compute's start, a host cannot be forced up."""
        evacuations = {"migration_type": "evacuation", "status": ["accepted", "pre-migrating", "done"]}
        with self._cleaning:
            admin = context.get_admin_context()
            moves = objects.MigrationList.get_by_filters(admin, evacuations)
            not_yet = {
                move.source_compute
                for move in moves
                if move.status != "done" or outages.find(move.source_compute, move.project_id)
            }
            for host in {move.source_compute for move in moves} - not_yet:
                manager = self._managers[host]
                manager._destroy_evacuated_instances(admin, manager._get_nodes(admin))
                manager._sync_scheduler_instance_info(admin)  # otherwise due within two minutes

    def _guests(self, host: str, project_id: str | None) -> list[Guest]:
        guests = list(Hypervisor.by_host[host].guests.values())
        return [guest for guest in guests if project_id in (None, guest.project_id)]
