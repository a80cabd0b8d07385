"""Nova's fake hypervisor, with each host's size and traits taken from the topology."""

import time
from typing import Any, ClassVar

from nova import context, objects
from nova.virt import fake


class LabDriver(fake.FakeDriver):
    hosts: ClassVar[dict[str, dict[str, Any]]] = {}

    def init_host(self, host: str) -> None:
        super().init_host(host)
        self.spec = spec = self.hosts[host]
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

    def post_live_migration(self, context: Any, instance: Any, *args: Any, **kwargs: Any) -> None:
        self.destroy(context, instance, None)  # upstream leaves a ghost on the source host


fake.LabDriver = LabDriver  # Nova loads drivers only from below nova.virt


def reboot_evacuated_hosts(managers: dict[str, Any]) -> None:
    """Do the clean-up of a restarting nova-compute, without which a host cannot be forced up."""
    evacuations = {"migration_type": "evacuation", "status": ["accepted", "pre-migrating", "done"]}
    while True:
        time.sleep(1)
        admin = context.get_admin_context()
        moves = objects.MigrationList.get_by_filters(admin, evacuations)
        if all(move.status == "done" for move in moves):
            for host in {move.source_compute for move in moves}:
                manager = managers[host]
                manager._destroy_evacuated_instances(admin, manager._get_nodes(admin))
                manager._sync_scheduler_instance_info(admin)  # otherwise due within two minutes
