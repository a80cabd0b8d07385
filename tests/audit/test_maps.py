from datetime import UTC, datetime
from html.parser import HTMLParser
from io import BytesIO, StringIO, TextIOWrapper

import pytest
from rich.cells import cell_len
from rich.console import Console

from hostspread.cli.maps import page, terminal
from hostspread.cli.maps.layout import lay_out
from hostspread.model.group import Group
from hostspread.model.project import Project
from tests.support.auditing import audit_project
from tests.support.servers import a_server

AWKWARD = '"><script>x</script>[/b]\x1b[2J:smile:{{7*7}}名'


def census_named(name, zones=3):
    servers = [
        a_server(
            address=f"{n}", id=f"{n}", name=f"{name}-{n}", host=f"{n % zones}", zone=f"{name}{n % zones}"
        )
        for n in range(12)
    ]
    servers.append(a_server(address=name, id=name, name=name, status="ERROR", fault=name))
    group = Group(
        key="g", id="g", name=name, policy="soft-anti-affinity", members=tuple(s.id for s in servers)
    )
    return Project.of(servers, [group])


def drawn(census, width):
    console = Console(file=StringIO(), width=width)
    terminal.draw(lay_out(audit_project(census)), console)
    return console.file.getvalue()


def tags(census, title):
    report, parser, found = audit_project(census), HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: found.append((tag, *dict(attributes)))
    at = datetime(2026, 1, 1, tzinfo=UTC)
    parser.feed(page.render(lay_out(report), report.findings, title=title, complete=True, at=at))
    return found


@pytest.mark.parametrize("width", [40, 80, 200])
def test_the_terminal_map_fits_and_loses_no_server(width):
    text = drawn(census_named("db", zones=5), width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert all(f"● db-{n} " in text for n in range(12)) and "○ db ERROR" in text
    assert text.index("db-0") < text.index("db-5") < text.index("db-10")


@pytest.mark.parametrize("width", [30, 40, 60, 80])
def test_a_narrow_terminal_keeps_each_pools_name_and_figures(width):
    census = census_named("db")
    [pool] = lay_out(audit_project(census)).pools
    text = drawn(census, width).rpartition("╯")[2]
    assert all(cell.text in text for cell in pool.cells)


def test_a_terminal_without_unicode_gets_a_map_in_ascii():
    census, written = census_named("db"), BytesIO()
    console = Console(file=TextIOWrapper(written, encoding="ascii"), width=80)
    terminal.draw(lay_out(audit_project(census)), console)
    assert b"* db-0" in written.getvalue() and b"o db ERROR" in written.getvalue()


def test_names_cannot_drive_the_terminal():
    text = drawn(census_named(AWKWARD), 300)
    assert "\x1b" not in text and text.count(AWKWARD.replace("\x1b", r"\x1b")) == 13 + 3 + 1


def test_names_add_nothing_to_the_page_and_it_loads_nothing():
    found = tags(census_named(AWKWARD), AWKWARD)
    assert found == tags(census_named("db"), "db")
    assert {word for tag in found for word in tag}.isdisjoint({"script", "link", "src", "href"})


def test_an_empty_project_has_an_empty_map():
    assert drawn(Project(), 80) == "" and ("h1",) in tags(Project(), "empty")
