"""Glance stores any value of a property. Nova boots no image with one that it cannot read."""

from collections.abc import Mapping

from hostspread.findings import suggest
from hostspread.model.limits import Refusal

DISK_BUSES = "fdc", "ide", "sata", "scsi", "usb", "virtio", "xen", "lxc", "uml"

_CHOICES = {
    **dict.fromkeys(("hw_disk_bus", "hw_cdrom_bus", "hw_floppy_bus", "hw_rescue_bus"), " ".join(DISK_BUSES)),
    "hw_cpu_policy": "dedicated shared mixed",
    "hw_cpu_thread_policy": "prefer isolate require",
    "hw_firmware_type": "uefi bios",
    "hw_input_bus": "usb virtio",
    "hw_rescue_device": "cdrom disk floppy fs lun",
    "hw_rng_model": "virtio",
    "hw_scsi_model": "buslogic ibmvscsi lsilogic lsisas1068 lsisas1078 virtio-scsi vmpvscsi",
    "hw_tpm_model": "tpm-tis tpm-crb",
    "hw_tpm_version": "1.2 2.0",
    "hw_video_model": "cirrus qxl vga vmvga xen virtio gop none bochs",
    "hw_watchdog_action": "none pause poweroff reset disabled",
    "img_config_drive": "optional mandatory",
    "os_secure_boot": "required disabled optional",
    "os_type": "linux windows",
}
_IN_ANY_CASE = "os_type", "hw_scsi_model"
_NUMBERS = "hw_cpu_cores", "hw_cpu_sockets", "hw_cpu_threads", "hw_numa_nodes", "hw_video_ram"


def properties_refusal(properties: Mapping[str, str]) -> Refusal | None:
    for key, value in properties.items():
        summary = f"Nova refuses an image whose {key} is {value!r}"
        choices = _CHOICES.get(key, "").split()
        if value and choices and (value.lower() if key in _IN_ANY_CASE else value) not in choices:
            return Refusal(summary, suggest(value, choices))
        if value and key in _NUMBERS and not value.strip().isdecimal():
            return Refusal(summary, "give a whole number")
    return None
