"""Octavia's `ovn` provider: the real driver judges each request, and the no-op amphorae carry it out."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from octavia.api.drivers.amphora_driver.v2.driver import AmphoraProviderDriver
from octavia.common import utils
from octavia.db import api as database
from octavia.db import models
from octavia_lib.api.drivers.provider_base import ProviderDriver
from ovn_octavia_provider import driver, helper
from ovn_octavia_provider.common.constants import LB_EXT_IDS_VIP_KEY


class NoDatabase(helper.OvnProviderHelper):
    """Drops the driver's changes to OVN's database, and answers its questions from Octavia's."""

    ovn_nbdb_api = SimpleNamespace(is_col_present=lambda table, column: True)

    def __init__(self) -> None:
        """There is nothing to connect to."""

    def add_request(self, request: Any = None) -> None:
        """Nor anything to change, or to shut down."""

    shutdown = add_request

    def _find_ovn_lb_by_pool_id(self, pool_id: str) -> tuple[str, Any]:
        vip = find_vip(pool_id)
        return "pool", vip and SimpleNamespace(external_ids={LB_EXT_IDS_VIP_KEY: vip.ip_address, "pool": ""})

    def _get_subnet_from_pool(self, pool_id: str) -> tuple[str | None, str | None]:
        vip = find_vip(pool_id)
        return (
            (vip.subnet_id, utils.get_network_driver().get_subnet(vip.subnet_id).cidr)
            if vip
            else (None, None)
        )


def find_vip(pool_id: str) -> Any:
    with database.session().begin() as session:
        pool = session.get(models.Pool, pool_id)
        return pool and pool.load_balancer.vip.to_data_model()


class Judge(driver.OvnProviderDriver):
    def __init__(self) -> None:
        self._ovn_helper = NoDatabase()


class Provider(AmphoraProviderDriver):
    def _validate_pool_algorithm(self, pool: Any) -> None:
        """Amphorae refuse the only algorithm that OVN has."""


def judged(name: str) -> Callable[..., Any]:
    def call(self: Provider, *args: Any, **kwargs: Any) -> Any:
        getattr(Judge(), name)(*args, **kwargs)
        return getattr(AmphoraProviderDriver, name)(self, *args, **kwargs)

    return call


for name, member in vars(ProviderDriver).items():
    if callable(member) and not name.startswith("_") and name != "create_vip_port":
        setattr(Provider, name, judged(name))

driver.OvnProviderDriver = Provider  # what the package's entry point names
