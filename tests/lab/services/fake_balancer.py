"""Octavia's no-op drivers, except that the VIP is a real Neutron port."""

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import sqlalchemy
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519
from octavia.certificates.common.local import LocalCert
from octavia.compute.drivers.noop_driver import driver as noop_compute
from octavia.network.drivers.neutron.allowed_address_pairs import AllowedAddressPairsDriver
from octavia.network.drivers.noop_driver import driver as noop_network

REAL_CALLS = ["allocate_vip", "deallocate_vip", "get_network", "get_subnet", "get_network_ip_availability"]


def own_engine(url: str, **options: Any) -> Any:
    """The no-op drivers hard-code one database path, which two labs would share."""
    return sqlalchemy.create_engine("sqlite:///noop.sqlite", **options)


noop_compute.create_engine = noop_network.create_engine = own_engine
noop_network.NoopManager()  # makes its tables, which the first two requests would otherwise race to do

# Octavia makes a driver for every request and task, and each real one lists Neutron's extensions.
real_driver = cache(AllowedAddressPairsDriver)


class RealVip(noop_network.NoopNetworkDriver):
    def __init__(self) -> None:
        super().__init__()
        for name in REAL_CALLS:
            setattr(self, name, getattr(real_driver(), name))


class SelfSigned:
    """No amphora exists to use a certificate, and the default generator wants the machine's own CA key."""

    def generate_cert_key_pair(self, cn: str, validity: int) -> Any:
        key, now = ed25519.Ed25519PrivateKey.generate(), datetime.now(UTC)
        name = x509.Name.from_rfc4514_string(f"CN={cn}")
        builder = x509.CertificateBuilder(
            name, name, key.public_key(), 1, now, now + timedelta(seconds=validity)
        )
        return LocalCert(builder.sign(key, None).public_bytes(serialization.Encoding.PEM), private_key=b"")
