"""Bad cloud-config in Heat and OpenMCF files is reported, and reaches the server as it was written."""

import pytest

from tests.formats.heat.writing import A_PORT, ITS_ADDRESS, SERVER, group, resource, server, write
from tests.formats.openmcf import writing as openmcf

GOOD = "#cloud-config\npassword: hunter2\n"
BROKEN = f"{GOOD}runcmd: [a: b: c]\n"
WARNING = "warning[bad-cloud-config]"


def heat_file(folder, user_data, **others):
    servers = group(2, server(user_data=user_data, user_data_format="RAW"))
    return write(folder / "main.yaml", resources={"web": servers, **others})


def openmcf_file(folder, user_data):
    return openmcf.write(folder, openmcf.instance(userData=user_data))


@pytest.mark.parametrize("file", [heat_file, openmcf_file])
@pytest.mark.parametrize(
    ("text", "warnings"), [(GOOD, 0), ("#!/bin/sh\na: b: c\n", 0), (BROKEN, 1), (f"{GOOD}password: b\n", 1)]
)
def test_it_is_reported_once_at_its_line_and_left_as_it_is(run_synth, tmp_path, file, text, warnings):
    run = run_synth(file(tmp_path, text))
    assert run.stderr.count(WARNING) == run.stderr.lower().count("data:3") == warnings
    assert "hunter2" not in run.stderr
    assert {one["user_data"] for one in run.stack.resources(SERVER).values()} == {text}


@pytest.mark.parametrize(("text", "warnings"), [(f"{GOOD}fqdn: IP\nIP\n", 0), (f"{BROKEN}fqdn: IP\n", 1)])
def test_a_value_known_only_at_apply_neither_causes_nor_hides_a_fault(run_synth, tmp_path, text, warnings):
    user_data = {"str_replace": {"template": text, "params": {"IP": ITS_ADDRESS}}}
    run = run_synth(heat_file(tmp_path, user_data, port=A_PORT))
    assert (run.status, run.stderr.count(WARNING)) == (0, warnings)


@pytest.mark.parametrize("ending", ["", "# encodé\n"])
def test_each_part_of_a_mime_message_is_read(run_synth, tmp_path, ending):
    parts = resource("Heat::MultipartMime", parts=[{"config": GOOD}, {"config": BROKEN + ending}])
    run = run_synth(heat_file(tmp_path, {"get_resource": "parts"}, parts=parts))
    assert run.stderr.count(WARNING) == run.stderr.count("user_data, part 2:3") == 1
