"""Gives Nova's fake driver guests, and treats them as libvirt would."""

import time
from typing import Any, ClassVar

from nova.compute import power_state
from nova.virt import block_device, driver, fake

from tests.lab.journal import Cause, Kind
from tests.lab.layout import SLOW_TO_DELETE, Lab
from tests.lab.services import disks, outages
from tests.lab.services.guest import Guest

SHUTDOWN_SECONDS = 60


class Hypervisor(fake.FakeDriver):
    """`instances` holds what Nova is told, and `guests` what is true. They differ while a host is dead."""

    lab: ClassVar[Lab]
    by_host: ClassVar[dict[str, "Hypervisor"]] = {}

    def init_host(self, host: str) -> None:
        super().init_host(host)
        self.guests: dict[str, Guest] = {}
        self.by_host[host] = self

    @classmethod
    def all_guests(cls) -> list[Guest]:
        return [guest for hypervisor in cls.by_host.values() for guest in list(hypervisor.guests.values())]

    def spawn(self, context: Any, instance: Any, image: Any, *args: Any, **options: Any) -> None:
        self._require_host(instance)
        super().spawn(context, instance, image, *args, **options)
        guest = self.guests[instance.uuid] = Guest(self.lab, instance)
        if image and "id" in image:
            disks.copy(self.lab.disk(image.id), guest.local_disk)
        for vif in options.get("network_info") or instance.get_network_info():
            guest.addresses[vif["id"]] = [ip["address"] for ip in vif.fixed_ips()]
        # Nova boots a stopped server that it rebuilds, and cuts its power at once: no real guest gets far.
        power_on = options.get("power_on", True) and instance.vm_state != "stopped"
        self._start(instance, options.get("block_device_info"), power_on)

    def destroy(
        self,
        context: Any,
        instance: Any,
        network_info: Any,
        block_device_info: Any = None,
        destroy_disks: bool = True,
        **_: Any,
    ) -> None:
        self._require_host(instance)
        time.sleep(int(instance.metadata.get(SLOW_TO_DELETE, 0)))
        if guest := self.guests.pop(instance.uuid, None):
            guest.destroy(with_disk=destroy_disks)
        super().destroy(context, instance, network_info)

    def power_on(
        self, context: Any, instance: Any, network: Any, devices: Any = None, *_: Any, **__: Any
    ) -> None:
        self._start(instance, devices)

    def power_off(self, instance: Any, timeout: int = 0, retry_interval: int = 0) -> None:
        self._guest(instance).shut_down(timeout)
        self._report(instance)

    def reboot(
        self, context: Any, instance: Any, network_info: Any, reboot_type: str, **options: Any
    ) -> None:
        devices = options.get("block_device_info")
        if instance.uuid not in self.guests:
            self.spawn(context, instance, None, None, None, None, block_device_info=devices)
        elif reboot_type == "SOFT":
            self._guest(instance).shut_down(SHUTDOWN_SECONDS)
        else:
            self._guest(instance).cut_power(Cause.RESET)
        self._start(instance, devices)

    def resume_state_on_host_boot(self, context: Any, instance: Any, *_: Any) -> None:
        self._start(instance)

    def pause(self, instance: Any) -> None:
        self._guest(instance).set_paused(True)
        self._report(instance)

    def unpause(self, instance: Any) -> None:
        self._guest(instance).set_paused(False)
        self._start(instance)

    def suspend(self, context: Any, instance: Any) -> None:
        self.pause(instance)
        self.instances[instance.uuid].state = power_state.SHUTDOWN  # libvirt saves the memory, and stops

    def resume(self, context: Any, instance: Any, *_: Any, **__: Any) -> None:
        self.unpause(instance)

    def rescue(self, context: Any, instance: Any, *_: Any) -> None:
        self.instances[instance.uuid].state = power_state.RUNNING  # the rescue image runs, not the guest

    def unrescue(self, context: Any, instance: Any) -> None:
        self._start(instance)

    def soft_delete(self, instance: Any) -> None:
        self.power_off(instance)

    def restore(self, instance: Any) -> None:
        self._start(instance)

    def snapshot(self, context: Any, instance: Any, image_id: str, update_task_state: Any) -> None:
        super().snapshot(context, instance, image_id, update_task_state)
        disks.copy(self._guest(instance).local_disk, self.lab.disk(image_id))

    def attach_volume(self, context: Any, volume: Any, instance: Any, device: str, **_: Any) -> None:
        guest = self._guest(instance)
        guest.attach(device, volume)
        self._notice_shared_disks(guest)

    def detach_volume(self, context: Any, volume: Any, instance: Any, device: str, **_: Any) -> None:
        self._require_host(instance)
        if guest := self.guests.get(instance.uuid):
            guest.detach(device)

    def attach_interface(self, context: Any, instance: Any, image: Any, vif: Any) -> None:
        self._guest(instance).addresses[vif["id"]] = [ip["address"] for ip in vif.fixed_ips()]

    def detach_interface(self, context: Any, instance: Any, vif: Any) -> None:
        self._guest(instance).addresses.pop(vif["id"], None)

    def report_power(self, guest: Guest) -> None:
        running = power_state.PAUSED if guest.paused else power_state.RUNNING
        self.instances[guest.id].state = running if guest.running else power_state.SHUTDOWN

    def _report(self, instance: Any) -> None:
        self.report_power(self._guest(instance))

    def _start(self, instance: Any, block_device_info: Any = None, power_on: bool = True) -> None:
        guest = self._guest(instance)
        for mapping in driver.block_device_info_get_mapping(block_device_info):
            guest.attach(mapping["mount_device"], mapping["connection_info"])
        if power_on:
            guest.boot()
            self._notice_shared_disks(guest)
        self._report(instance)

    def _notice_shared_disks(self, guest: Guest) -> None:
        others = [other for other in self.all_guests() if other.running and other is not guest]
        if guest.running and any(guest.exclusive_volumes & other.exclusive_volumes for other in others):
            guest.record(Kind.DAMAGE, Cause.SHARED_DISK)

    def _guest(self, instance: Any) -> Guest:
        self._require_host(instance)
        self.get_info(instance)  # raises Nova's own error if there is none
        return self.guests[instance.uuid]

    def _require_host(self, instance: Any) -> None:
        if outages.find(self._host, instance.project_id):
            raise outages.HostIsGone(self._host)


def pass_on_detachments() -> None:
    """Nova tells the driver only if `CONF.host` is the server's host, and here all hosts share one `CONF`."""
    detach = block_device.DriverVolumeBlockDevice._do_detach

    def detaching(
        self: Any, context: Any, instance: Any, api: Any, hypervisor: Any, *a: Any, **k: Any
    ) -> None:
        if instance.host == hypervisor._host:
            self.driver_detach(context, instance, api, hypervisor)
        detach(self, context, instance, api, hypervisor, *a, **k)

    block_device.DriverVolumeBlockDevice._do_detach = detaching
