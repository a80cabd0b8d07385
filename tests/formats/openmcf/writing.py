"""Short ways to write manifests in tests."""

from pathlib import Path

import yaml

SAMPLES = Path(__file__).with_name("samples")
AN_ID = "0a1b2c3d-0000-4000-8000-000000000001"
VALUE = {"value": AN_ID}


def manifest(kind, name="it", metadata=None, /, **spec):
    return {
        "apiVersion": "openstack.openmcf.org/v1",
        "kind": f"OpenStack{kind}",
        "metadata": {"name": name, **(metadata or {})},
        "spec": {key: value for key, value in spec.items() if value is not None},
    }


def instance(name="it", metadata=None, /, **spec):
    usual = {"flavorName": "m1.small", "imageName": "linux", "networks": [{"uuid": VALUE}]}
    return manifest("Instance", name, metadata, **usual | spec)


def ref(name, **more):
    return {"valueFrom": {"name": name, **more}}


def write(folder, *manifests):
    path = folder / "in.yaml"
    path.write_text(yaml.safe_dump_all(manifests, sort_keys=False, allow_unicode=True), "utf-8")
    return path
