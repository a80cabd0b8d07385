"""Every `python` sample in the manual is a whole program that runs. Fragments are marked `py`."""

import sys

import pytest
from markdown_it import MarkdownIt

from tests.support.commands import run
from tools.steps import ROOT

SAMPLES = {
    f"{page.relative_to(ROOT)}:{block.map[0] + 1}": block.content
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    for block in MarkdownIt().parse(page.read_text("utf-8"))
    if block.type == "fence" and block.info.strip() == "python"
}


def test_the_readme_has_a_sample():
    assert any(place.startswith("README.md:") for place in SAMPLES)


@pytest.mark.slow
@pytest.mark.parametrize("place", SAMPLES)
def test_a_sample_runs_in_an_empty_folder(place, tmp_path):
    (tmp_path / "sample.py").write_text(SAMPLES[place], "utf-8")
    run(sys.executable, "sample.py", cwd=tmp_path)
