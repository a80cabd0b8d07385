"""examples/etcd_service goes through its whole life with `hostspread roll` alone, while a client writes."""

import re
import shutil
from contextlib import ExitStack

import pytest

from tests.compute.samples import PUBLIC_KEY
from tests.lab.etcd_request import EtcdRequest
from tests.roll.ssh_stand_in import Network, ssh_on_path
from tests.support import etcd_client
from tests.support.commands import hostspread
from tests.support.etcd import reserved_port
from tests.support.etcd_record import Record
from tests.support.waiting import wait_for
from tools.steps import ROOT

DATA = 'openstack_blockstorage_volume_v3.etcd-data["etcd-%d"]'


class Service:
    """A copy of the example. Its etcd servers ask the lab for a real member, in place of their user data."""

    def __init__(self, project, folder, closing):
        ports = [closing.enter_context(reserved_port()) for _ in range(10)]
        self.requests = {
            f"service-etcd-{n}": EtcdRequest(
                client_port=ports[n], peer_port=ports[5 + n], cluster=ports[5:8], on_volume=True
            )
            for n in range(5)
        }
        self.ports = {name: each.client_port for name, each in self.requests.items()}
        closing.callback(project.clean_up)
        self.network = Network(project, self.requests, bastion="network-bastion")
        path = closing.enter_context(ssh_on_path(self.network, folder / "bin"))
        self.project, self.env = project, project.env | {"PATH": path}
        self.folder = shutil.copytree(ROOT / "examples/etcd_service", folder / "project")
        (self.folder / "key.pub").write_text(PUBLIC_KEY)
        metadata = {name: each.to_metadata() for name, each in self.requests.items()}
        self._replace(
            "    user_data=etcd_config,", rf"\g<0> metadata=lambda one: {metadata}[one.server_name],"
        )
        self._replace("PUBLIC_KEY = .*", "PUBLIC_KEY = Path('key.pub')")
        self.edit(IMAGE="linux", BASTION_IMAGE="linux")

    def edit(self, **constants):
        for name, value in constants.items():
            self._replace(f"{name}(: .*)? = .*", f"{name} = {value!r}")

    def _replace(self, line, new):
        program = self.folder / "main.py"
        text, count = re.subn(f"(?m)^{line}$", new, program.read_text())
        assert count == 1, line
        program.write_text(text)

    def roll(self, *flags, status=0):
        flags = "--auto-approve", "--drain-seconds=0", *flags
        return hostspread("roll", "*", *flags, cwd=self.folder, env=self.env, status=status).stdout

    def members(self):
        """Those that etcd itself lists, all of which must serve."""
        first = self.project.servers()["service-etcd-0"]
        listing = self.network._etcdctl(first, ["member", "list"])[1].splitlines()
        by_port = {str(each.peer_port): name for name, each in self.requests.items()}
        names = sorted(by_port[line.split(", ")[2]] for line in listing)
        assert all(etcd_client.serves(self.ports[name]) for name in names)
        return [int(name[-1]) for name in names]

    def volume(self, number):
        return self.project.servers()[f"service-etcd-{number}"].attached_volumes[0]["id"]


@pytest.mark.long
def test_a_service_lives_by_roll_alone(project, tmp_path):
    storage = project.cloud.block_storage
    with ExitStack() as closing:
        service = Service(project, tmp_path, closing)
        assert "Outputs of service" in service.roll()
        assert service.members() == [0, 1, 2]
        record = Record(project.guests, service.ports)
        record.writer.start()
        closing.callback(record.close)

        def roll(*flags, members=(0, 1, 2)):
            written = len(record.writer.acknowledged)
            shown = service.roll(*flags)
            assert service.members() == list(members) and len(record.writer.acknowledged) > written, shown
            assert not record.lost_writes() and not record.damage() and record.fewest_up() >= 2, shown
            return shown

        volumes = [service.volume(number) for number in range(3)]
        service.edit(IMAGE="untyped")
        roll()
        image = project.cloud.image.find_image("untyped").id
        assert [one.image.id for name, one in project.servers().items() if "service" in name] == [image] * 6

        service.edit(ETCD_COUNT=5)
        roll(members=range(5))
        service.edit(ETCD_COUNT=3)
        assert "data-volume-destroyed" in service.roll(status=1)
        roll("--allow-destroy", DATA % 3, "--allow-destroy", DATA % 4)

        snapshot = storage.create_snapshot(volume_id=volumes[1], force=True).id
        wait_for(lambda: storage.get_snapshot(snapshot).status == "available", "the snapshot")
        ids, events = {name: one.id for name, one in project.servers().items()}, len(record.events())
        roll("--restart", "service-etcd-*")
        assert [each.cause for each in record.events()[events:]] == ["shut down", "started"] * 3
        assert {name: one.id for name, one in project.servers().items()} == ids
        assert [service.volume(number) for number in range(3)] == volumes

        service.edit(SNAPSHOTS={"etcd-1": snapshot})
        roll("--allow-destroy", DATA % 1)
        assert storage.get_volume(service.volume(1)).snapshot_id == snapshot
        service.edit(SNAPSHOTS={})
        assert "Nothing to roll" in roll()

        lost = [one for one in project.servers().values() if one.availability_zone == "az3"]
        for host in (name for name in project.lab.hosts if name.startswith("az3")):
            project.guests.kill_host(host)
        service.edit(RETIRED_ETCD=["etcd-2"], RETIRED_WEB=["web-2"])
        roll("--allow-destroy", DATA % 2, *{f"--fenced={one.host_id[:8]}" for one in lost}, members=(0, 1, 3))
        assert {one.availability_zone for one in project.servers().values()} == {"az1", "az2"}
        assert len(project.servers()) == 7 and "Nothing to roll" in roll(members=(0, 1, 3))
        print(
            f"{len(record.writer.acknowledged)} writes; longest gap {record.writer.longest_gap_seconds:.1f} s"
        )
