"""An ML2 mechanism driver that binds every port and accepts every trunk, so that no agents are needed."""

from typing import Any

from neutron.services.trunk.drivers.base import DriverBase
from neutron_lib.plugins.ml2 import api


class AnyTrunk(DriverBase):
    is_loaded = True


class AlwaysBind(api.MechanismDriver):
    connectivity = "l2"

    def initialize(self) -> None:
        self.trunks = AnyTrunk("lab", ["ovs"], ["vlan"], can_trunk_bound_port=True)

    def bind_port(self, context: Any) -> None:
        segment = context.segments_to_bind[0]
        context.set_binding(segment[api.ID], "ovs", {"port_filter": True}, status="ACTIVE")
