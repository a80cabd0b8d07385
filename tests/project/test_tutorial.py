"""Follows docs/tutorial.md word for word, and compares what it shows with what is printed."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.lab.layout import OPTIONAL, default_topology
from tests.support.commands import run
from tools.steps import ROOT

CONSOLE = "".join(
    block.content
    for block in MarkdownIt().parse((ROOT / "docs/tutorial.md").read_text("utf-8"))
    if block.info == "console"
)


def without_frame(line):
    """`cdktf` and Terraform put the stack's name and a bar before the lines of an error."""
    return re.sub(r"^(shop)? *│ ?", "", re.sub(r"\x1b\[[\d;]*m", "", line)).rstrip()


@pytest.mark.long
def test_each_command_prints_what_the_tutorial_shows(own_lab, tmp_path):
    steps = [step.partition("\n")[::2] for step in re.split(r"^\$ ", CONSOLE, flags=re.MULTILINE)[1:]]
    assert len(steps) > 10
    with own_lab(default_topology(), without=[each for each in OPTIONAL if each != "cinder"]) as lab:
        env, folder = {"OS_CLIENT_CONFIG_FILE": str(lab.state / "clouds.yaml"), "OS_CLOUD": "lab"}, tmp_path
        for command, shown in steps:
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
                continue
            status = int(shown.startswith("error[") or "stopped this plan" in shown)
            printed = run("sh", "-c", f"exec 2>&1; {command}", cwd=folder, env=env, status=status).stdout
            printed = "".join(without_frame(line) + "\n" for line in printed.splitlines())
            assert re.fullmatch(".*".join(map(re.escape, shown.split("...\n"))), printed, re.DOTALL), printed
