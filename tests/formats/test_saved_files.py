"""Each format's sample, with every file that it includes, as people save them."""

import shutil
from pathlib import Path

import pytest

from tests.formats.kubernetes.writing import FLAGS
from tests.support.commands import hostspread

pytestmark = pytest.mark.slow

ARGUMENTS = {
    "heat": ["{}/language/main.yaml", "-e{}/language/site/first.yaml", "-e{}/language/site/second.yaml"],
    "openmcf": ["{}/shop"],
    "deckhouse": ["{}/standard.yaml"],
    "kubernetes": ["{}/shop.yaml", *FLAGS],
}


def converted(folder, format, encoding, newline):
    shutil.copytree(Path(__file__).parent / format / "samples", folder)
    for file in filter(Path.is_file, folder.rglob("*")):
        file.write_text(file.read_text("utf-8"), encoding, newline=newline)
    arguments = [word.format(folder) for word in ARGUMENTS[format]]
    hostspread("synth", *arguments, "--stack=prod", "-o", folder / "out", cwd=folder.parent)
    return (folder / "out/stacks/prod/cdk.tf.json").read_bytes()


@pytest.mark.parametrize("format", ARGUMENTS)
def test_files_from_windows_give_the_same_bytes(tmp_path, format):
    clean = converted(tmp_path / "clean", format, "utf-8", "\n")
    assert converted(tmp_path / "мои файлы", format, "utf-8-sig", "\r\n") == clean
    assert converted(tmp_path / "構成 (2)", format, "utf-16", "\r\n") == clean
