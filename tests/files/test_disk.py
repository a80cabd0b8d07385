import os
import stat
from pathlib import Path

import pytest
from hypothesis import given

from hostspread import InputError
from hostspread.files import parse_json, read_json, read_text, write_atomically, write_privately
from tests.support.mutations import mutated


def fault(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    (finding,) = caught.value.findings
    return finding


def test_a_script_saved_on_windows_reads_as_a_clean_one(tmp_path):
    path = tmp_path / "boot.sh"
    path.write_bytes("#!/bin/sh\r\necho é\r\n".encode("utf-16"))
    assert read_text(path) == "#!/bin/sh\necho é\n"


def test_another_encoding_is_refused_at_its_line(tmp_path):
    path = tmp_path / "in.yaml"
    path.write_bytes("a: 1\nb: é\n".encode("cp1252"))
    finding = fault(read_text, path)
    assert (finding.place, finding.fix) == (f"{path}:2", "save it as UTF-8")


def test_what_cannot_be_read_is_named(tmp_path):
    assert "No such file" in fault(read_text, tmp_path / "missing").summary
    assert fault(read_text, tmp_path).fix == "name a file, not a folder"
    assert fault(read_text, "a\0b").rule == "unreadable-file"


def test_size_is_limited_for_files_and_pipes(tmp_path):
    (path := tmp_path / "in").write_text("12345")
    assert read_text(path, max_bytes=5) == "12345"
    assert fault(read_text, path, max_bytes=4).rule == "too-large"
    reader, writer = os.pipe()
    os.write(writer, b"12345")
    os.close(writer)
    assert fault(read_text, f"/dev/fd/{reader}", max_bytes=4).rule == "too-large"
    os.close(reader)


def test_json_from_powershell_is_read(tmp_path):
    (path := tmp_path / "plan.json").write_bytes('{"é": [1]}\r\n'.encode("utf-16"))
    assert read_json(path) == {"é": [1]}


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("", "bad-syntax"),
        ('{"a": 1,', "bad-syntax"),
        ("9" * 5000, "bad-syntax"),
        ('{"a": 1, "a": 2}', "duplicate-key"),
        ("[" * 100_000, "too-deep"),
    ],
    ids=lambda text: text[:16],
)
def test_bad_json_is_refused(text, rule):
    assert fault(parse_json, text, "in.json").rule == rule


def test_terraform_comments_may_repeat():
    assert parse_json('{"//": "a", "//": "b", "c": 1}', "in.tf.json")["c"] == 1


@given(mutated('{\n"resource": {"a": [1, 2.5, null],\n"b": "\\u00e9"}\n}\n'))
def test_damaged_json_is_read_or_refused_with_a_place(text):
    try:
        parse_json(text, "in.json")
    except InputError as error:
        assert error.findings[0].place.startswith("in.json")


def test_writing_keeps_permissions_and_links(tmp_path):
    target, link = tmp_path / "new" / "file", tmp_path / "link"
    write_atomically(target, "old")
    target.chmod(0o600)
    link.symlink_to(target)
    write_atomically(link, "né")
    assert (target.read_bytes(), stat.S_IMODE(target.stat().st_mode)) == ("né".encode(), 0o600)
    assert link.is_symlink()


@pytest.mark.parametrize(("before", "after"), [(None, 0o600), (0o644, 0o600), (0o640, 0o640)])
def test_a_private_file_is_private_from_its_first_byte(tmp_path, monkeypatch, before, after):
    target, modes, write = tmp_path / "file", [], Path.write_bytes
    if before:
        target.touch()
        target.chmod(before)

    def watched(path, data):
        modes.append(stat.S_IMODE(path.stat().st_mode))
        write(path, data)

    monkeypatch.setattr(Path, "write_bytes", watched)
    write_privately(target, "secret")
    assert (modes, stat.S_IMODE(target.stat().st_mode), target.read_text()) == ([0o600], after, "secret")


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "folder").mkdir()
    assert fault(write_atomically, tmp_path / "folder", "text").rule == "unwritable-file"
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
