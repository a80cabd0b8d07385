from collections.abc import Mapping
from typing import Annotated, Literal

import pytest
from attrs import field, frozen

from hostspread import InputError
from hostspread.files import Node, between, camel_case, parse_documents, strict_converter, structure


@frozen(kw_only=True)
class Disk:
    origin: Node
    size_gb: Annotated[int, between(1, 100)]
    others: Mapping[str, Node]


@frozen(kw_only=True)
class Server:
    name: str
    policy: Literal["affinity", "anti-affinity"] | None = None
    count: int = 1
    ratio: float = 1.0
    config_drive: bool = False
    disks: tuple[Disk, ...] = ()
    labels: Mapping[str, str] = field(factory=dict)
    url: str = field(default="", metadata={"key": "authURL"})


BOTH_CASES = strict_converter(lambda name: [camel_case(name), name])


def read(text):
    return structure(parse_documents(text, "in.yaml")[0], Server, BOTH_CASES)


def faults(text):
    with pytest.raises(InputError) as caught:
        read(text)
    return [(fault.place, fault.summary, fault.fix) for fault in caught.value.findings]


def test_text_is_kept_as_written():
    server = read("name: 1.10\nlabels: {on: no, mode: 0644, my_key: 1_000}\nauthURL: x")
    assert server == Server(name="1.10", labels={"on": "no", "mode": "0644", "my_key": "1_000"}, url="x")


def test_unambiguous_spellings_are_read_and_null_means_the_default():
    server = read("name: a\ncount: '3'\nratio: 2\nconfig_drive: yes\npolicy:\ndisks:")
    assert server == Server(name="a", count=3, ratio=2.0, config_drive=True)


def test_a_class_can_keep_its_place_and_unknown_keys():
    (disk,) = read("name: a\ndisks:\n- sizeGb: 5\n  colour: red").disks
    assert (disk.size_gb, disk.origin.place, list(disk.others)) == (5, "in.yaml:3: disks[0]", ["colour"])


@pytest.mark.parametrize(
    "line",
    ["count: 2.7", "count: 010", "count: true", "count: 3Gi", "ratio: .nan", "configDrive: 1", "disks: x"],
)
def test_nothing_is_coerced(line):
    ((place, summary, _),) = faults(f"name: a\n{line}")
    assert place == f"in.yaml:2: {line.partition(':')[0]}"
    assert summary.startswith("expected ")


def test_every_fault_comes_at_once_with_a_near_miss():
    found = faults("policy: anti-afinity\ndisks: [{sizeGb: 0}, {}]\nconfigdrive: true\nlabels: {a: [b]}")
    assert [(place, summary) for place, summary, _ in found] == [
        ("in.yaml:1: policy", "'anti-afinity' is not allowed here"),
        ("in.yaml:2: disks[0].sizeGb", "expected a number from 1 to 100, found '0'"),
        ("in.yaml:2: disks[1]", "'sizeGb' is missing"),
        ("in.yaml:4: labels.a", "expected text, found a list"),
        ("in.yaml:3: configdrive", "unknown key 'configdrive'"),
        ("in.yaml:1", "'name' is missing"),
    ]
    assert found[0][2].startswith("did you mean 'anti-affinity'?")
    assert found[4][2].startswith("did you mean 'configDrive'?")


def test_one_field_in_two_spellings_is_refused():
    ((_, summary, _),) = faults("name: a\nconfigDrive: true\nconfig_drive: false")
    assert summary == "'config_drive' repeats 'configDrive' in another spelling"


def test_text_in_place_of_a_mapping_is_not_quoted():
    assert "hunter2" not in str(faults("name: a\nlabels: password=hunter2"))
