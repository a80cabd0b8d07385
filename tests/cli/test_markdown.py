"""`--format markdown` keeps users' text as text."""

import json

import pytest
from markdown_it import MarkdownIt

from hostspread.cli.main import main
from hostspread.findings.markdown import escaped
from tests.support.checking import chain, group, write
from tests.support.planning import SERVER, plan, replaced, server

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TEXTS = [
    "<img src=x>",
    "[a](https://b)",
    "![a](b)",
    "`a` *b* _c_ ~~d~~",
    "a | b",
    "# h",
    "- a",
    "1. a",
    "&lt;",
    "a\\",
    "===",
]


@pytest.mark.parametrize("text", TEXTS)
def test_text_renders_as_itself(text):
    opening, inline, _ = RENDERER.parse(escaped(text))
    assert opening.type == "paragraph_open"
    assert [(child.type, child.content) for child in inline.children] == [("text", text)]


def test_a_name_calls_no_user_and_forges_no_line():
    assert escaped("@team #12\nx") == r"@&#8288;team \#&#8288;12\\nx"


def test_check_has_a_table_whose_cells_hold_awkward_names(tmp_path, capsys):
    main(["check", str(write(tmp_path, chain(2), {"g": group() | {"name": "a|<b>"}})), "--format=markdown"])
    page = RENDERER.render(capsys.readouterr().out)
    assert page.startswith("<h3>hostspread: verdict: unknown") and "<td>a|&lt;b&gt;</td>" in page


def test_a_huge_report_fits_in_a_comment(tmp_path, capsys):
    pools = ({"hostspread:pool": str(number)} for number in range(600))
    changes = (
        replaced(f"{SERVER}.s{n}", server(f"s{n}", metadata=pool), user_data="x")
        for n, pool in enumerate(pools)
    )
    (tmp_path / "plan.json").write_text(json.dumps(plan(*changes)))
    assert main(["guard", str(tmp_path / "plan.json"), "--format=markdown"]) == 1
    report = capsys.readouterr().out
    assert len(report) < 65_536 and "600 errors" in report and report.endswith("has all of it.\n")
