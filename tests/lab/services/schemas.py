"""Creates each service's empty databases."""

import shutil
import sys
from importlib import import_module

from tests.lab.layout import PASSWORD, Lab

MANAGE_COMMANDS = {"placement": "db sync", "glance": "db sync", "cinder": "db sync", "heat": "db_sync"}


def create(lab: Lab, service: str) -> None:
    if service in MANAGE_COMMANDS:
        sys.argv += MANAGE_COMMANDS[service].split()
        import_module(f"{service}.cmd.manage").main()
    else:
        {"keystone": keystone, "neutron": neutron, "nova": nova, "octavia": octavia}[service](lab)


def keystone(lab: Lab) -> None:
    from keystone import server
    from keystone.cmd import bootstrap
    from keystone.common.sql import upgrades

    server.configure(config_files=[str(lab.conf("keystone"))])
    upgrades.offline_sync_database_to_version()
    first = bootstrap.Bootstrapper()
    first.admin_username = first.project_name = first.admin_role_name = "admin"
    first.admin_password = PASSWORD
    first.bootstrap()


def neutron(lab: Lab) -> None:
    import sqlalchemy
    from neutron.db.migration.models import head

    # Neutron's migrations are written for MySQL. Its models describe the same tables.
    head.get_metadata().create_all(sqlalchemy.create_engine(lab.database("neutron")))


def nova(lab: Lab) -> None:
    from nova import config
    from nova.db import migration

    config.parse_args(sys.argv)
    migration.db_sync(database="api")
    migration.db_sync(database="main")
    shutil.copy(lab.home("nova") / "main.sqlite", lab.home("nova") / "cell0.sqlite")


def octavia(lab: Lab) -> None:
    import sqlalchemy
    from octavia.db import models

    # As for Neutron. Only the migrations fill the enumeration tables, so leave out foreign keys.
    with sqlalchemy.create_engine(lab.database("octavia")).begin() as database:
        for table in models.LoadBalancer.metadata.tables.values():
            database.execute(sqlalchemy.schema.CreateTable(table, include_foreign_key_constraints=[]))
