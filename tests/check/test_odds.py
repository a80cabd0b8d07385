"""The odds that come with `may-fail`, and the fix that goes with them."""

import json

from tests.support.checking import cloud, only, server, write
from tests.support.commands import hostspread

TWO_SMALL_AND_A_LARGE = {"x": server(), "y": server(), "big": server(flavor_name="large")}


def test_the_odds_are_those_of_the_orders_that_work(run):
    """Nova spreads the small servers, so the large one fails only if it comes last: one order in three."""
    odds = run(cloud("a", "a"), TWO_SMALL_AND_A_LARGE).stacks[0].odds
    assert odds.applies == 1000 and 620 < odds.placed < 710


def test_the_weighers_of_the_inventory_count(run):
    packing = {"nova": {"filter_scheduler": {"ram_weight_multiplier": -100}}}
    report = run(cloud("a", "a", config=packing), TWO_SMALL_AND_A_LARGE)
    assert (report.verdict, report.stacks[0].odds.placed) == ("may-fail", 1000)
    assert only(report, "may-strand").summary.startswith(
        "Nova's weighers placed every server in 1,000 of 1,000"
    )


def test_a_proof_has_no_odds(run):
    assert run(cloud("a", "a", "a"), TWO_SMALL_AND_A_LARGE).stacks[0].odds is None


def test_the_odds_come_first_and_json_has_the_whole_fix(tmp_path):
    servers = {"small": server(count=60), "big": server(flavor_name="large", count=15)}
    (tmp_path / "cloud.json").write_text(json.dumps(cloud(*"a" * 30)))
    words = "check", write(tmp_path, servers), "--inventory", tmp_path / "cloud.json", "--time-limit=1"
    text = hostspread(*words, status=1).stdout
    assert "simulated applies" in text.splitlines()[1] and "--format json has all of it" in text
    (fix,) = (
        each["fix"]
        for each in hostspread(*words, "--format=json", status=1).json["findings"]
        if each["rule"] == "may-strand"
    )
    assert all(f"small[{number}]" in fix for number in range(60))
    assert fix.startswith("creating the largest servers first placed every server in 1,000 of 1,000")
