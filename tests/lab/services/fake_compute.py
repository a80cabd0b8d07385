"""The lab's compute driver: each host's size and traits, from the topology, and moves between hosts."""

from typing import Any

from nova.virt import fake

from tests.lab.services import disks
from tests.lab.services.hypervisor import Hypervisor


class LabDriver(Hypervisor):
    def init_host(self, host: str) -> None:
        super().init_host(host)
        self.spec = spec = self.lab.hosts[host]
        self.vcpus, self.memory_mb, self.local_gb = spec["vcpus"], spec["ram_mb"], spec["disk_gb"]
        self.resources = fake.Resources(self.vcpus, self.memory_mb, self.local_gb)
        self.host_status_base["disk_available_least"] = None  # upstream's 0 blinds the disk weigher

    def update_provider_tree(self, provider_tree: Any, nodename: str, allocations: Any = None) -> None:
        super().update_provider_tree(provider_tree, nodename, allocations)
        provider_tree.add_traits(nodename, *self.spec.get("traits", []))

    def _get_allocation_ratios(self, inventory: Any) -> dict[str, float]:
        spec = self.spec
        return {"VCPU": spec["cpu_ratio"], "MEMORY_MB": spec["ram_ratio"], "DISK_GB": spec["disk_ratio"]}

    def get_host_ip_addr(self) -> str:
        return "127.0.0.1"

    def migrate_disk_and_power_off(
        self,
        context: Any,
        instance: Any,
        dest: str,
        flavor: Any,
        net: Any,
        devices: Any,
        timeout: int,
        *_: Any,
    ) -> None:
        self.power_off(instance, timeout)

    def finish_migration(
        self,
        context: Any,
        migration: Any,
        instance: Any,
        disk_info: Any,
        network_info: Any,
        image: Any,
        resize: bool,
        allocations: Any,
        devices: Any = None,
        power_on: bool = True,
        **_: Any,
    ) -> None:
        source = self.by_host[migration.source_compute].guests[instance.uuid]
        self.spawn(context, instance, None, None, None, allocations, power_on=False)
        disks.copy(source.local_disk, self.guests[instance.uuid].local_disk)
        self._start(instance, devices, power_on)

    def finish_revert_migration(
        self, context: Any, instance: Any, net: Any, move: Any, devices: Any = None, on: bool = True, **_: Any
    ) -> None:
        self._start(instance, devices, on)

    def live_migration(self, context: Any, instance: Any, dest: str, *args: Any, **kwargs: Any) -> None:
        """The guest runs on, and only changes hands."""
        target = self.by_host[dest]
        self._require_host(instance)
        target._require_host(instance)
        fake.FakeDriver.spawn(target, context, instance, None, None, None, None)
        target.guests[instance.uuid] = self.guests.pop(instance.uuid)
        target._report(instance)
        self.destroy(context, instance, None)
        super().live_migration(context, instance, dest, *args, **kwargs)

    def post_live_migration_at_destination(self, *_: Any, **__: Any) -> None:
        """Upstream spawns a guest here, but ours has already arrived."""


fake.LabDriver = LabDriver  # Nova loads drivers only from below nova.virt
