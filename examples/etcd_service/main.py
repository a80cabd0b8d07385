"""An etcd cluster and a web tier, in two stacks. `hostspread roll '*'` makes every change.

docs/day-two.md takes this program through its life.
"""

from pathlib import Path

from cdktf import App

from hostspread import (
    Instance,
    KeyPair,
    LoadBalancer,
    Member,
    Network,
    OpenStackStack,
    Router,
    ServerGroup,
    ServerPool,
    Subnet,
    UpdatePolicy,
    Volume,
    tcp,
)

# Set these for your cloud.
ZONES = ["az1", "az2", "az3"]
FLAVOR = "m1.small"
EXTERNAL_NETWORK = "public"
SSH_FROM = "198.51.100.0/24"
PUBLIC_KEY = Path("~/.ssh/id_ed25519.pub")
BASTION_IMAGE = "debian-12"

# These change during the life of the service.
IMAGE = "debian-12"
ETCD_COUNT = 3
RETIRED_ETCD: list[str] = []
RETIRED_WEB: list[str] = []
SNAPSHOTS: dict[str, str] = {}

ETCD_UNIT = """\
[Service]
Type=exec
EnvironmentFile=-/var/lib/etcd/joined
ExecStartPre=+chown -R etcd: /var/lib/etcd
Restart=always
RestartSec=5
"""
ETCD_JOIN = """\
#!/bin/sh
echo "ETCD_INITIAL_CLUSTER=$1" > /var/lib/etcd/joined && systemctl restart etcd
"""


def etcd_config(member: Member) -> dict[str, object]:
    """It names only the founders, so that growing the pool changes no member."""
    founders = ",".join(f"{one.server_name}=http://{one.address}:2380" for one in member.founders)
    is_founder = member.name in [one.name for one in member.founders]
    settings = f"""\
ETCD_NAME={member.server_name}
ETCD_DATA_DIR=/var/lib/etcd/data
ETCD_LISTEN_PEER_URLS=http://0.0.0.0:2380
ETCD_LISTEN_CLIENT_URLS=http://0.0.0.0:2379
ETCD_INITIAL_ADVERTISE_PEER_URLS=http://{member.address}:2380
ETCD_ADVERTISE_CLIENT_URLS=http://{member.address}:2379
ETCD_INITIAL_CLUSTER={founders}
ETCD_INITIAL_CLUSTER_STATE={"new" if is_founder else "existing"}
"""
    return {
        "packages": ["etcd-server", "etcd-client"],
        "write_files": [
            {"path": "/etc/default/etcd", "content": settings},
            {"path": "/etc/systemd/system/etcd.service.d/member.conf", "content": ETCD_UNIT},
            {"path": "/usr/local/sbin/etcd-join", "content": ETCD_JOIN, "permissions": "0755"},
        ],
    }


app = App()

network = OpenStackStack(app, "network")
router = Router(network, "router", external_network=EXTERNAL_NETWORK)
subnet = Subnet(network, "private", network=Network(network, "net"), cidr="10.0.0.0/24", router=router)
key = KeyPair(network, "key", public_key=PUBLIC_KEY.expanduser().read_text())
bastion = Instance(
    network,
    "bastion",
    subnet=subnet,
    flavor=FLAVOR,
    image=BASTION_IMAGE,
    zone=ZONES[0],
    key_pair=key,
    floating_ip=True,
)
bastion.allow_from(SSH_FROM, tcp(22))

service = OpenStackStack(app, "service")
etcd = ServerPool(
    service,
    "etcd",
    subnet=subnet,
    flavor=FLAVOR,
    image=IMAGE,
    key_pair=key,
    count=ETCD_COUNT,
    zones=ZONES,
    server_group=ServerGroup(service, "etcd-apart", policy="anti-affinity"),
    quorum="majority",
    founders=["etcd-0", "etcd-1", "etcd-2"],
    retired=RETIRED_ETCD,
    user_data=etcd_config,
    data_volumes={
        "data": Volume(
            size_gb=10, mount="/var/lib/etcd", from_snapshot=lambda member: SNAPSHOTS.get(member.name)
        )
    },
    update_policy=UpdatePolicy(
        ready="hooks/etcd ready",
        before="hooks/etcd before",
        join="hooks/etcd join",
        leave="hooks/etcd leave",
        hold_seconds=5,
    ),
)
web = ServerPool(
    service,
    "web",
    subnet=subnet,
    flavor=FLAVOR,
    image=IMAGE,
    key_pair=key,
    count=3,
    zones=ZONES,
    server_group=ServerGroup(service, "web-apart", policy="anti-affinity"),
    retired=RETIRED_WEB,
    user_data={"packages": ["nginx", "curl"]},
    update_policy=UpdatePolicy(
        ready='ssh -F "$HOSTSPREAD_SSH_CONFIG" "$HOSTSPREAD_SSH_HOST" curl -fsS http://localhost/', batch=2
    ),
)
LoadBalancer(service, "front", pool=web, port=80)
etcd.allow_from(etcd, tcp(2380))
etcd.allow_from(web, tcp(2379))
etcd.allow_from(bastion, tcp(22))
web.allow_from(bastion, tcp(22))

app.synth()
