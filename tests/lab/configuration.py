"""Each service's configuration file."""

import base64
import os
from pathlib import Path
from typing import Any

from tests.lab.layout import HOST, PASSWORD, REGION, Lab
from tools import lab as environment

Sections = dict[str, dict[str, Any]]

DEFAULT_FILTERS = [
    "ComputeFilter",
    "ComputeCapabilitiesFilter",
    "ImagePropertiesFilter",
    "ServerGroupAntiAffinityFilter",
    "ServerGroupAffinityFilter",
]


def write(lab: Lab, service: str) -> None:
    merged: Sections = {}
    for layer in common(lab, service), OWN[service](lab), lab.topology.get("config", {}).get(service, {}):
        for section, options in layer.items():
            merged.setdefault(section, {}).update(options)
    lines = []
    for section, options in merged.items():
        lines.append(f"[{section}]")
        for key, value in options.items():
            lines.append(f"{key} = {','.join(value) if isinstance(value, list) else value}")
    lab.conf(service).write_text("\n".join(lines) + "\n")


def shipped(service: str, name: str = "api-paste.ini") -> Path:
    return environment.python().parents[1] / "etc" / service / name


def user(lab: Lab) -> dict[str, str]:
    return {
        "auth_type": "password",
        "auth_url": lab.url("keystone") + "/v3",
        "username": "service",
        "password": PASSWORD,
        "user_domain_id": "default",
    }


def account(lab: Lab) -> dict[str, str]:
    return user(lab) | {"project_name": "service", "project_domain_id": "default"}


def client(lab: Lab) -> dict[str, str]:
    return account(lab) | {"region_name": REGION}


def database(lab: Lab, service: str, name: str = "main") -> dict[str, Any]:
    return {"connection": lab.database(service, name), "sqlite_synchronous": False}


def common(lab: Lab, service: str) -> Sections:
    return {
        "DEFAULT": {
            "transport_url": "fake:/",
            "host": "controller",
            "my_ip": HOST,
            "state_path": lab.home(service),
            "log_options": False,
            "use_stderr": True,
        },
        "database": database(lab, service),
        "oslo_concurrency": {"lock_path": lab.home(service)},
        "oslo_messaging_notifications": {"driver": "noop"},
        "keystone_authtoken": {
            **client(lab),
            "www_authenticate_uri": lab.url("keystone") + "/v3",
            "service_token_roles_required": True,
        },
        "service_user": {**account(lab), "send_service_user_token": True},
    }


def keystone(lab: Lab) -> Sections:
    keys = {"key_repository": lab.home("keystone") / "keys"}
    return {
        "identity": {"password_hash_rounds": 4},
        "token": {"expiration": 86400},
        "cache": {"enabled": True, "backend": "oslo_cache.dict"},
        "fernet_tokens": keys,
        "fernet_receipts": keys,
        "credential": keys,
    }


def placement(lab: Lab) -> Sections:
    return {"placement_database": database(lab, "placement")}


def glance(lab: Lab) -> Sections:
    home = lab.home("glance")
    return {
        "DEFAULT": {"enabled_backends": "file:file", "enabled_import_methods": "[]"},
        "glance_store": {"default_backend": "file"},
        "file": {"filesystem_store_datadir": home / "images"},
        "os_glance_staging_store": {"filesystem_store_datadir": home / "staging"},
        "os_glance_tasks_store": {"filesystem_store_datadir": home / "tasks"},
        "paste_deploy": {"flavor": "keystone", "config_file": shipped("glance", "glance-api-paste.ini")},
    }


def neutron(lab: Lab) -> Sections:
    return {
        "DEFAULT": {
            "core_plugin": "ml2",
            "service_plugins": "router,trunk",
            "rpc_workers": 0,
            "api_paste_config": shipped("neutron"),
            "dhcp_agent_notification": False,
            "router_auto_schedule": False,
            "network_auto_schedule": False,
            "notify_nova_on_port_status_changes": False,
        },
        "ml2": {
            "type_drivers": "flat,vxlan",
            "tenant_network_types": "vxlan",
            "project_network_types": "vxlan",
            "mechanism_drivers": "always_bind",
            "extension_drivers": "port_security",
        },
        "ml2_type_vxlan": {"vni_ranges": "1:500"},
        "nova": client(lab),
        "placement": client(lab),
    }


def nova(lab: Lab) -> Sections:
    return {
        "DEFAULT": {
            "compute_driver": "fake.LabDriver",
            "instances_path": lab.home("nova"),
            "vif_plugging_is_fatal": False,
            "vif_plugging_timeout": 0,
            "block_device_allocate_retries_interval": 1,
            "default_thread_pool_size": 100,
            "cell_worker_thread_pool_size": 50,
            "max_concurrent_builds": 50,
            "max_concurrent_snapshots": 50,
            "service_down_time": 600,
            "report_interval": 60,
        },
        "api": {"response_validation": "ignore"},  # it only logs, and takes an eighth of Nova's CPU
        "api_database": database(lab, "nova", "api"),
        "compute": {"live_migration_wait_for_vif_plug": False},
        "filter_scheduler": {"enabled_filters": DEFAULT_FILTERS + lab.topology.get("extra_filters", [])},
        "vnc": {"enabled": False},
        "placement": client(lab),
        "neutron": client(lab),
        "cinder": account(lab),
    }


def cinder(lab: Lab) -> Sections:
    driver = "tests.lab.services.fake_volume.FolderDriver"
    return {
        "DEFAULT": {
            "api_paste_config": shipped("cinder"),
            "backup_driver": "tests.lab.services.fake_backup.FolderBackupDriver",
            "backup_manager": "tests.lab.services.fake_backup.FolderBackupManager",
            "enabled_backends": lab.zones,
            "resource_query_filters_file": shipped("cinder", "resource_filters.json"),
            "storage_availability_zone": lab.zones[0],
            "service_down_time": 30 * 86400,  # back ends started in this process send no heartbeat
            "report_interval": 60,
            "glance_api_servers": lab.url("glance"),
            "verify_glance_signatures": "disabled",
        },
        "nova": client(lab),
        **{zone: {"volume_driver": driver, "backend_availability_zone": zone} for zone in lab.zones},
    }


def heat(lab: Lab) -> Sections:
    return {
        "DEFAULT": {
            "auth_encryption_key": "lab-" * 8,
            "num_engine_workers": 1,
            "stack_user_domain_name": "heat",
            "stack_domain_admin": "heat",
            "stack_domain_admin_password": PASSWORD,
            "region_name_for_services": REGION,
            "environment_dir": shipped("heat", "environment.d"),
            "plugin_dirs": lab.home("heat"),
            "heat_metadata_server_url": lab.url("heat"),  # or servers need a CloudFormation endpoint
        },
        "paste_deploy": {"api_paste_config": shipped("heat")},
        "trustee": user(lab),
        "clients_keystone": {"auth_uri": lab.url("keystone") + "/v3"},
    }


def octavia(lab: Lab) -> Sections:
    certificates = "barbican_cert_manager" if "barbican" in lab.ports else "noop_cert_manager"
    return {
        "api_settings": {"enabled_provider_drivers": "amphora:Amphora,octavia:Amphora,ovn:OVN"},
        "service_auth": client(lab),
        "neutron": client(lab),
        "oslo_messaging": {"topic": "octavia"},
        "certificates": {"cert_manager": certificates, "cert_generator": "self_signed"},
        "controller_worker": {
            "amphora_driver": "amphora_noop_driver",
            "compute_driver": "compute_noop_driver",
            "image_driver": "image_noop_driver",
            "network_driver": "real_vip",
            "client_ca": os.devnull,
            "amp_active_wait_sec": 0,
        },
    }


def barbican(lab: Lab) -> Sections:
    return {
        "DEFAULT": {"host_href": lab.url("barbican"), "db_auto_create": True},
        "simple_crypto_plugin": {"kek": base64.urlsafe_b64encode(os.urandom(32)).decode()},
    }


def designate(lab: Lab) -> Sections:
    return {
        "storage:sqlalchemy": database(lab, "designate"),
        "service:worker": {"poll_delay": 0, "poll_retry_interval": 1},
        "heartbeat_emitter": {"heartbeat_interval": 3600},
    }


OWN = {
    own.__name__: own
    for own in (keystone, placement, glance, neutron, nova, cinder, heat, octavia, barbican, designate)
}
