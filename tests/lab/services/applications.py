"""Each service's WSGI application, with its back-end services started as threads beside it."""

import os
import sys
import threading
import time
from importlib import import_module
from typing import Any

from tests.lab.layout import Lab


def load(lab: Lab, service: str) -> Any:
    loaders = keystone, nova, neutron, cinder, heat, octavia, barbican, designate
    own = {loader.__name__: loader for loader in loaders}
    return own[service](lab) if service in own else api(service)


def api(service: str) -> Any:
    return import_module(f"{service}.wsgi.api").application


def keystone(lab: Lab) -> Any:
    """Its middleware keeps a request's token on itself, so two requests at once could swap their users."""
    application, of_thread = api("keystone"), threading.local()
    from keystone.server.flask.request_processing.middleware.auth_context import AuthContextMiddleware

    AuthContextMiddleware.token = property(
        lambda _: getattr(of_thread, "token", None), lambda _, token: setattr(of_thread, "token", token)
    )
    return application


def nova(lab: Lab) -> Any:
    paste = f"{sys.prefix}/etc/nova/api-paste.ini"
    os.environ["OS_NOVA_CONFIG_FILES"] = f"{paste};{lab.conf('nova')}"
    from nova import config, context, objects, service
    from nova.compute import rpcapi
    from nova.objects import host_mapping
    from oslo_log import log
    from oslo_service import opts
    from paste import deploy

    import_module("tests.lab.services.fake_compute")
    from tests.lab.services import hosts, hypervisor, outages

    objects.register_all()
    config.parse_args(sys.argv)
    admin = context.get_admin_context()
    for name, uuid, database, transport in [
        ("cell0", objects.CellMapping.CELL0_UUID, "cell0", "none:///"),
        ("cell1", "00000000-0000-0000-0000-000000000001", "main", "fake:/"),
    ]:
        connections = {"transport_url": transport, "database_connection": lab.database("nova", database)}
        objects.CellMapping(admin, name=name, uuid=uuid, **connections).create()

    log.setup(config.CONF, "nova")
    opts.register_service_opts(config.CONF)
    while not lab.ready("catalog").exists():
        time.sleep(0.1)
    service.Service.create(binary="nova-conductor", topic="conductor").start()
    service.Service.create(binary="nova-scheduler", topic="scheduler").start()
    hypervisor.Hypervisor.lab = lab
    hypervisor.pass_on_detachments()
    outages.show_in_services()
    outages.hold_messages()
    managers = {}
    for host in lab.hosts:
        topics = {"topic": rpcapi.RPC_TOPIC, "topic_alt": rpcapi.RPC_TOPIC_ALT}
        compute = service.Service.create(host=host, binary="nova-compute", **topics)
        compute.start()
        managers[host] = compute.manager
    host_mapping.discover_hosts(admin)
    controls = hosts.Controls(managers)
    threading.Thread(target=controls.keep_cleaning_up).start()
    return controls.beside(deploy.loadapp(f"config:{paste}", name="osapi_compute"))


def neutron(lab: Lab) -> Any:
    if "ovn" in lab.topology.get("config", {}).get("neutron", {}):
        from neutron.plugins.ml2.drivers.ovn.mech_driver.ovsdb import ovsdb_monitor

        # Its OVN driver expects several workers of uWSGI, which share out OVN's events. The lab needs none.
        os.environ["ASGI_WORKERS"] = "1"
        ovsdb_monitor.OvnIdlDistributedLock.notify = lambda *_, **__: None
    return api("neutron")


def cinder(lab: Lab) -> Any:
    application = api("cinder")
    from cinder import service

    from tests.lab.services.fake_volume import FolderDriver

    FolderDriver.lab = lab
    for zone in lab.zones:
        service.Service.create(host=f"storage@{zone}", service_name=zone, binary="cinder-volume").start()
    service.Service.create(binary="cinder-backup", service_name="backup").start()
    # Last, because it waits up to a minute for a first report from the back ends.
    service.Service.create(binary="cinder-scheduler").start()
    return application


def heat(lab: Lab) -> Any:
    application = api("heat")
    from heat.engine import service

    service.EngineService("controller", "engine").start()
    return application


def octavia(lab: Lab) -> Any:
    import_module("tests.lab.services.fake_balancer")
    import_module("tests.lab.services.fake_ovn")
    application = api("octavia")
    from octavia.controller.queue.v2 import consumer

    from tests.lab.services import member_health

    consumer.ConsumerService(0, consumer.CONF).run()
    threading.Thread(target=member_health.keep_reporting, args=[lab]).start()
    return application


def barbican(lab: Lab) -> Any:
    from paste import deploy

    import_module("barbican.common.config")  # reads barbican.conf in the home folder
    return deploy.loadapp(f"config:{sys.prefix}/etc/barbican/barbican-api-paste.ini")


def designate(lab: Lab) -> Any:
    from tests.lab.services import fake_dns

    (lab.home("designate") / "api-paste.ini").symlink_to(f"{sys.prefix}/etc/designate/api-paste.ini")
    application = api("designate")
    fake_dns.start()
    return application
