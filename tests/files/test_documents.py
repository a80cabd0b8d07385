import json
import math

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from hostspread import InputError
from hostspread.files import contradictions, limits, parse_documents, read_document, read_documents
from tests.support.mutations import mutated

SAMPLE = """\
# Серверы
name: веб 一 🚀
defaults: &defaults
  version: 1.10
  enabled: no
servers:
  - <<: *defaults
    enabled: yes
    script: |
      #!/bin/sh
      echo "${HOME}"
---
---
- second
"""


def one(text):
    (document,) = parse_documents(text, "in.yaml")
    return document


def faults(text, file="in.yaml"):
    with pytest.raises(InputError) as caught:
        parse_documents(text, file)
    return caught.value.findings


def test_every_value_knows_its_line_and_path():
    first, second = parse_documents(SAMPLE, "in.yaml")
    assert first.get("servers", 0, "script").place == "in.yaml:9: servers[0].script"
    assert first.get("servers", 0, "version").place == "in.yaml:4: servers[0].version"
    assert second.get(0).place == "in.yaml:14: [0]"
    assert one("a: {b.c: 1}").get("a", "b.c").place == "in.yaml:1: a['b.c']"


def test_a_missing_value_is_placed_at_the_nearest_that_exists():
    document = one("a:\n  b: 1\n  c:\n")
    assert document.get("a", "c") is None
    assert document.at("a", "x", 3).place == "in.yaml:1: a"


def test_own_keys_beat_merged_ones_and_the_first_merge_wins():
    document = one("a: &a {x: 1, y: 1}\nb: &b {x: 2, z: 2}\nc: {y: 3, <<: [*a, *b]}\nd: {'<<': 1}")
    assert document.get("c").plain() == {"x": 1, "y": 3, "z": 2}
    assert document.get("d").plain() == {"<<": 1}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1.10", 1.1),
        ("no", False),
        ("On", True),
        ("010", 8),
        ("22:22", 1342),
        ("2016-10-14", "2016-10-14"),
        ("2027-06-01T00:00:00Z", "2027-06-01T00:00:00Z"),
        ("0x_", "0x_"),
        ("=", "="),
        (".inf", math.inf),
        ("9" * 5000, "9" * 5000),
    ],
    ids=lambda value: str(value)[:20],
)
def test_scalars_are_yaml_1_1_and_keep_their_spelling(written, value):
    node = one(f"key: {written}").get("key")
    assert (node.value, type(node.value), node.as_text()) == (value, type(value), written)


def test_keys_are_text_and_core_tags_are_read():
    assert one("on: !!str 1\n1.10: !!int '2'\n~: '3'").plain() == {"on": "1", "1.10": 2, "~": "3"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "my file.yaml"
    path.write_bytes(SAMPLE.replace("\n", newline).encode(encoding))
    documents = read_documents(path)
    assert [document.plain() for document in documents] == list(filter(None, yaml.safe_load_all(SAMPLE)))
    assert documents[1].line == 14


def test_json_keeps_its_lines_with_tabs_and_escaped_emoji():
    data = {"a": {"rocket": "🚀", "path": "\\ud83d\\ude80/"}}
    (document,) = parse_documents(json.dumps(data, indent="\t"), "in.json")
    assert document.plain() == data
    assert document.get("a", "path").place == "in.json:4: a.path"


def test_broken_json_is_refused_as_json():
    (fault,) = faults('{"a": 1\n "b": 2}', "in.json")
    assert (fault.place, fault.summary) == ("in.json:2:2", "not valid JSON: Expecting ',' delimiter")


def test_a_key_that_is_repeated_with_the_same_value_is_read_once():
    assert one("a: x\nb: {c: [1], d: 2}\na: 'x'\nb: {d: 2, c: [1]}").plain() == {
        "a": "x",
        "b": {"c": [1], "d": 2},
    }


@pytest.mark.parametrize(
    "text",
    ["a: 1.1\na: 1.10", "a: 1\na:", "a: [1]\na: [1, 1]", "a: 1\na: 2\na: 2", "a: {b: 1}\na: {b: 2, b: 1}"],
)
def test_a_key_that_is_repeated_with_another_value_is_refused(text):
    assert {fault.rule for fault in faults(text)} == {"duplicate-key"}


def test_kept_repeats_are_found_on_the_paths_that_are_read_and_through_aliases():
    text = "skipped: &a {x: 1, x: 2}\nitems: [{used: *a, other: *a}]"
    (document,) = parse_documents(text, "in.yaml", keep_repeats=True)
    assert [fault.place for fault in contradictions(document, ["items.used"])] == [
        "in.yaml:1: items[0].used.x"
    ]


def test_faults_come_together():
    found = faults("a: 1\nb: *nothing\na: 2\nc: !Ref x\nd: !!set {e}\n")
    assert [(fault.rule, fault.place) for fault in found] == [
        ("bad-syntax", "in.yaml:2: b"),
        ("bad-syntax", "in.yaml:4: c"),
        ("bad-syntax", "in.yaml:5: d"),
        ("duplicate-key", "in.yaml:3: a"),
    ]


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("a:\n\tb: 1", "in.yaml:2:1", "a tab"),
        ("é: ü\nb:\n\tc: 1", "in.yaml:3:1", "a tab"),
        ("a: 1\nb: \x07", "in.yaml:2", "control character"),
        ("a: {{ values.x }}", "in.yaml:1: a", "placeholder"),
        ("a: 1\nb:\xa02\nc: 3", "in.yaml:3:1", "line 2 holds a no-break space"),
        ("a:\xa01\n\n\nb: 2", "in.yaml:1", "no-break space"),
        ("a:\n\xa0\xa0b: 1", "in.yaml:2", "no-break space"),
        ("a:\n- get_param:\xa0size", "in.yaml:2", "no-break space"),
        ("```yaml\na: 1\n```", "in.yaml:1:1", "code fence"),
        ("a: 1\n{% if b %}\nc: 2", "in.yaml:2:2", "render it first"),
        ("a: *!FILL_ME*", "in.yaml:1:5", "fill in any placeholder"),
        ("a: &a [*a]", "in.yaml:1: a[0]", "anchor"),
    ],
)
def test_a_syntax_error_names_its_cause(text, place, words):
    (fault,) = faults(text)
    assert fault.place == place
    assert words in str(fault)


@pytest.mark.parametrize(
    "line",
    ["*hunter2", "!hunter2", "@hunter2", "%hunter2", "'hunter2", '"\\hunter2"', "hunter2: x", "|hunter2"],
)
def test_a_syntax_error_never_quotes_the_line(line):
    assert "hunter" not in str(faults(f"password: {line}\nuser: me\n"))


def test_a_file_of_one_document_refuses_a_second(tmp_path):
    path = tmp_path / "in.yaml"
    path.write_text("# nothing\n")
    assert read_document(path).as_mapping() == {}
    path.write_text("a: 1\n---\nb: 2\n")
    with pytest.raises(InputError, match=r"second document(.|\n)*in.yaml:3"):
        read_document(path)


def test_nesting_is_limited_through_aliases_too():
    def nested(depth, inner="x"):
        return "[" * depth + inner + "]" * depth

    assert one(nested(limits.MAX_DEPTH)).value
    assert faults(nested(limits.MAX_DEPTH + 1))[0].rule == "too-deep"
    assert faults(f"a: &a {nested(60)}\nb: {nested(60, '*a')}")[0].rule == "too-deep"


@pytest.mark.parametrize(("leaf", "levels"), [("x", 30), ("x" * 100_000, 4)], ids=["values", "text"])
def test_aliases_cannot_multiply_a_file(leaf, levels):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels)]
    (fault,) = faults("\n".join([f"a0: &a0 {leaf}", *lines]))
    assert "aliases copy more than the limit" in fault.summary


def test_values_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "MAX_VALUES", 10)
    assert len(one("- x\n" * 9).value) == 9
    assert faults("- x\n" * 50)[0].place == "in.yaml:10"


@settings(max_examples=300)
@given(mutated(SAMPLE))
def test_a_damaged_file_is_read_or_refused_with_a_place(text):
    try:
        for document in parse_documents(text, "in.yaml"):
            document.plain()
    except InputError as error:
        assert all(fault.place.startswith("in.yaml:") for fault in error.findings)


@given(
    st.recursive(
        st.booleans() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=9), inner),
        max_leaves=8,
    )
)
def test_json_written_by_a_program_comes_back_unchanged(value):
    assert parse_documents(json.dumps([value]), "in.json")[0].plain() == [value]


def test_a_no_break_space_within_text_is_kept():
    [document] = parse_documents('a: 10\xa0GB\nb: "\xa0quoted"\nc: |\n  \xa0block', "in.yaml")
    assert [document.text_at(key) for key in "abc"] == ["10\xa0GB", "\xa0quoted", "\xa0block"]
