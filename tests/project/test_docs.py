"""The manual against the product. Each `python` sample is a whole program; fragments are marked `py`."""

import re
import sys
from itertools import chain

import pytest
from attrs import fields_dict
from markdown_it import MarkdownIt

from hostspread.cli.main import COMMANDS
from hostspread.formats.heat.types.table import TYPES
from hostspread.placement.inventory.schema import HostEntry, InventoryFile
from tests.support.commands import run
from tools import reference
from tools.steps import ROOT

PAGES = {page: page.read_text("utf-8") for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
SAMPLES = {
    f"{page.relative_to(ROOT)}:{block.map[0] + 1}": block.content
    for page, text in PAGES.items()
    for block in MarkdownIt().parse(text)
    if block.type == "fence" and block.info.strip() == "python"
}


GENERATED = reference.pages()
WRITTEN = "\n".join(text for page, text in PAGES.items() if page.name not in GENERATED)
SURFACE = (ROOT / "tests/project/surface.txt").read_text()


def missing(words, text):
    return sorted({word for word in words if not re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)})


def anchors(text):
    headings = re.findall(r"^#+ (.+)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_up_to_date():
    for name, text in GENERATED.items():
        assert PAGES[ROOT / "docs" / name] == text, "run `make docs`"


def explaining_lines(page):
    """A generated page lists every name by itself, so a row counts only if it gives a meaning."""
    return [line for line in GENERATED[page].splitlines() if not line.endswith("|  |")]


def test_every_flag_has_a_meaning():
    assert explaining_lines("commands.md") == GENERATED["commands.md"].splitlines()


def test_every_argument_is_explained_somewhere():
    """In a docstring, on a written page, or as the flag that it stands for."""
    text = "\n".join([*explaining_lines("api.md"), WRITTEN])
    as_code = re.findall(r"`(\w+)[`=]|(\w+)=", text)
    flags = [flag.replace("-", "_") for flag in re.findall(r"--(?:no-)?([a-z-]+)", SURFACE)]
    explained = {*chain(*as_code), *flags, *(f"{flag}s" for flag in flags)}
    arguments = re.findall(r"^(?!Finding|Run)[\w.]+\((\w+)", SURFACE, re.MULTILINE)  # users only read those
    assert sorted(set(arguments) - explained) == []


def test_the_written_pages_show_every_command_and_only_flags_that_it_has():
    assert not missing((f"hostspread {command}" for command in COMMANDS), WRITTEN)
    uses = re.findall(rf"hostspread ({'|'.join(COMMANDS)}) ([^`|&#\n]*)", WRITTEN)
    shown = {f"hostspread {name} {flag}" for name, rest in uses for flag in re.findall(r"--[a-z0-9-]+", rest)}
    assert shown and shown - set(SURFACE.splitlines()) == set()


def test_every_heat_type_and_inventory_key_is_described():
    assert not missing((f"`{name.rpartition('::')[2]}`" for name in TYPES), PAGES[ROOT / "docs/heat.md"])
    keys = {*fields_dict(InventoryFile), *fields_dict(HostEntry)} - {"origin"}
    assert not missing((f"`{key}`" for key in keys), PAGES[ROOT / "docs/inventory.md"])


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!https:)([^#)]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(PAGES[target]), (page.name, path, anchor)


def test_the_readme_has_a_sample():
    assert any(place.startswith("README.md:") for place in SAMPLES)


@pytest.mark.slow
@pytest.mark.parametrize("place", SAMPLES)
def test_a_sample_runs_in_an_empty_folder(place, tmp_path):
    (tmp_path / "sample.py").write_text(SAMPLES[place], "utf-8")
    run(sys.executable, "sample.py", cwd=tmp_path)
