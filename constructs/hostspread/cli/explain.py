"""`hostspread explain`: what a rule means, and what to do about it."""

from argparse import ArgumentParser, Namespace
from textwrap import fill

from hostspread.findings import input_error, suggest
from hostspread.findings.rule_list import rules, topics


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "rule",
        nargs="?",
        metavar="RULE",
        help="the id in a finding, such as too-few-up; default: list them all",
    )


def run(arguments: Namespace) -> int:
    if arguments.rule is None:
        for topic in topics():
            print(topic.title.replace("`", ""), *(f"  {rule.id}" for rule in topic.rules), sep="\n")
        return 0
    wanted = arguments.rule.rpartition("[")[2].strip("]: ").lower()  # it may be copied as `error[id]:`
    if (rule := rules().get(wanted)) is None:
        fix = suggest(wanted, rules())
        raise input_error(None, f"there is no rule {arguments.rule!r}", fix)
    paragraphs = [f"{rule.id} ({' or '.join(rule.severities)})", rule.meaning]
    if rule.verdict != "fits":
        paragraphs.append(f"With this finding, the verdict of `check` is {rule.verdict} at best.")
    paragraphs.append(f"What to do: {rule.fix}")
    print(*(fill(each, 100, break_on_hyphens=False) for each in paragraphs), sep="\n\n")
    return 0
