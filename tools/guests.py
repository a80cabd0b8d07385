"""What `make test-guests` needs: some of Debian's programs, and a disk with Debian 12 and cloud-init."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.steps import CACHE, digest, once, run

# A program of each package.
PACKAGES = {
    "mmdebstrap": "mmdebstrap",
    "qemu-system-x86": "qemu-system-x86_64",
    "qemu-utils": "qemu-img",
    "genisoimage": "genisoimage",
    "e2fsprogs": "mke2fs",
    "xfsprogs": "mkfs.xfs",
    "ovn-central": "ovn-northd",
    "ovn-host": "ovn-controller",
    "openvswitch-switch": "ovs-vswitchd",
    "iproute2": "ip",
    "ethtool": "ethtool",
    "keepalived": "keepalived",
}
IN_GUEST = "linux-image-cloud-amd64,cloud-init,systemd-sysv,udev,e2fsprogs,xfsprogs,dbus"
FILES = {
    "etc/cloud/cloud.cfg.d/90_test.cfg": "datasource_list: [ConfigDrive]\nlocale: false\n",
    "etc/fstab": "/dev/vda / ext4 defaults 0 1\n",
    "etc/hostname": "localhost\n",  # this and the next are copied from the machine that builds
    "etc/resolv.conf": "",
}
IMAGE = CACHE / f"guest-{digest(IN_GUEST, FILES)}"
"""Holds `root.raw`, `vmlinuz` and `initrd.img`."""


def set_up() -> None:
    if os.geteuid() != 0:
        sys.exit("`make test-guests` needs root, to build a disk and to make network namespaces.")
    if missing := [package for package, program in PACKAGES.items() if not shutil.which(program)]:
        sys.exit(
            "`make test-guests` needs more packages. On Debian 12, which also starts their services:\n"
            f"    apt-get install --no-install-recommends {' '.join(missing)}"
        )
    once("Building a guest's disk", IMAGE, "", _build)


def _build() -> None:
    with TemporaryDirectory(dir=IMAGE) as scratch:
        root = Path(scratch, "root")
        run("mmdebstrap", "--variant=minbase", "--arch=amd64", f"--include={IN_GUEST}", "bookworm", root)
        for name, text in FILES.items():
            (root / name).write_text(text)
        for name in ("vmlinuz", "initrd.img"):
            shutil.copy(max(root.glob(f"boot/{name}-*")), IMAGE / name)
        run("mke2fs", "-q", "-F", "-t", "ext4", "-d", root, IMAGE / "root.raw", "2G")
