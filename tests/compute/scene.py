"""A stack to add constructs to, and what comes of it."""

import json

from cdktf import App, Testing

from hostspread import Instance, LoadBalancer, OpenStackStack, ServerPool
from tests.compute.samples import basics


class Scene:
    def __init__(self, app=None, **options):
        self.stack = OpenStackStack(app or App(), "prod", **options)
        self.common = basics(self.stack)

    def server(self, id="x", **arguments):
        return Instance(self.stack, id, **self.common | arguments)

    def pool(self, id="db", **arguments):
        return ServerPool(self.stack, id, **self.common | {"count": 3} | arguments)

    def balancer(self, **arguments):
        return LoadBalancer(self.stack, "front", **{"port": 80} | arguments, pool=self.pool("web"))

    def synth(self):
        self.stack.node.root.synth()

    def json(self):
        return json.loads(Testing.synth(self.stack))

    def resources(self, kind):
        return self.json()["resource"].get(f"openstack_{kind}", {})

    def rules(self, direction="ingress"):
        """Each rule's group, protocol, first port and remote prefix."""
        return {
            (
                rule["security_group_id"].split(".")[1],
                rule.get("protocol"),
                rule.get("port_range_min"),
                prefix,
            )
            for rule in self.resources("networking_secgroup_rule_v2").values()
            if rule["direction"] == direction and (prefix := rule.get("remote_ip_prefix"))
        }
