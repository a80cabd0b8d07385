"""The manual against the product. Each `python` sample is a whole program; fragments are marked `py`."""

import re
import sys

import pytest
from attrs import fields_dict
from markdown_it import MarkdownIt

from hostspread.formats.heat.types import TYPES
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


def missing(words, page=None):
    text = PAGES[ROOT / "docs" / page] if page else "".join(PAGES.values())
    return sorted({word for word in words if not re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text)})


def anchors(text):
    headings = re.findall(r"^#+ (.+)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_up_to_date():
    for name, text in reference.pages().items():
        assert PAGES[ROOT / "docs" / name] == text, "run `make docs`"


def test_every_flag_and_argument_is_described():
    surface = (ROOT / "tests/project/surface.txt").read_text()
    assert not missing(re.findall(r"--[a-z-]+|(?<=\()\w+", surface))


def test_every_heat_type_and_inventory_key_is_described():
    assert not missing((f"`{name.rpartition('::')[2]}`" for name in TYPES), "heat.md")
    keys = {*fields_dict(InventoryFile), *fields_dict(HostEntry)} - {"origin"}
    assert not missing((f"`{key}`" for key in keys), "inventory.md")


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
