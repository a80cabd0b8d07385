"""A new upload under an image's name changes no running server, and a new name does."""

import pytest

from hostspread import Instance, ServerPool, Volume
from hostspread.provider import variable
from tests.compute.samples import basics
from tests.support.quorum import upload_image
from tests.support.stacks import synthesize
from tests.support.terraform import BINARIES, actions

SERVER = "openstack_compute_instance_v2"


def declare(folder, image="debian", count=1):
    def build(stack):
        common = basics(stack, routed=False) | {"image": image}
        pool = {"count": count, "quorum": 0}
        ServerPool(stack, "local", **common, **pool)
        ServerPool(stack, "rooted", **common, **pool, root_volume=Volume(size_gb=1))
        Instance(stack, "both", **common, data_volumes={"data": Volume(size_gb=1, attach_at_boot=True)})
        Instance(stack, "token", **common | {"image": variable(stack, "image", sensitive=True)})

    return synthesize(folder, build).folder


def server_actions(terraform):
    found = actions(terraform.plan())
    return {key.removeprefix(f"{SERVER}."): " ".join(steps) for key, steps in found.items() if SERVER in key}


@pytest.mark.long
@pytest.mark.parametrize("binary", BINARIES)
def test_only_an_edit_of_the_name_changes_the_image(project, tmp_path, binary):
    first = upload_image(project.cloud, "debian")
    terraform = project.terraform(declare(tmp_path), binary)
    terraform.env = {**project.env, "TF_VAR_image": "debian"}
    terraform.apply()

    second = upload_image(project.cloud, "debian")
    terraform.assert_plans_empty()
    declare(tmp_path, count=2)
    assert set(server_actions(terraform).values()) == {"create"}
    terraform.apply()
    assert project.servers()["test-local-1"].image.id == second.id

    project.cloud.image.update_image(first, name="debian-old")
    terraform.assert_plans_empty()
    project.cloud.image.delete_image(first)
    terraform.assert_plans_empty()

    declare(tmp_path, image="linux", count=2)
    assert server_actions(terraform) == {
        'local["local-0"]': "update",
        'local["local-1"]': "update",
        "rooted-0": "delete create",
        "rooted-1": "delete create",
        "both": "delete create",
    }
    terraform.apply()
    terraform.assert_plans_empty()
    linux = project.cloud.image.find_image("linux").id
    assert project.servers()["test-local-0"].image.id == linux

    # The id of the image that they have is no change.
    declare(tmp_path, image=linux, count=2)
    assert server_actions(terraform) == {}
    for given in "linux", linux:
        terraform.env["TF_VAR_image"] = given
        assert server_actions(terraform) == {"token": "update"}
    terraform.env["TF_VAR_image"] = "misspelt"
    assert "The image of token cannot be chosen" in terraform.run("plan", status=1).output
