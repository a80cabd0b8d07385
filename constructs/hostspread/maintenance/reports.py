"""The events of a run, and its report. The fields are the keys of `--format json`."""

from collections.abc import Mapping, Sequence
from typing import Literal

from attrs import evolve, field, frozen

from hostspread.findings.report import Report


@frozen(kw_only=True)
class RunEvent:
    """Something that `roll` or `repair` has just begun, done or waits for."""

    event: Literal["stage", "note", "waiting"]
    """A `stage`, such as a step, holds the others."""
    message: str
    members: tuple[str, ...] = ()
    """The addresses of the servers that it concerns."""


@frozen(kw_only=True)
class RunStep:
    """Members that change together."""

    members: tuple[str, ...]
    description: str
    """With every cause."""


@frozen(kw_only=True)
class RunReport(Report):
    """The result of `roll` or `repair`."""

    resumed: tuple[str, ...] = ()
    """The members that an earlier run began, and that only need to be brought back."""
    first: tuple[str, ...] = ()
    """What is applied before the steps."""
    steps: tuple[RunStep, ...] = ()
    others: tuple[str, ...] = ()
    """What else is applied, with the first step that needs it or at the end."""
    acted: bool = False
    """Whether it went past the approval. If not, nothing was changed."""
    finished: tuple[str, ...] = ()
    unfinished: Mapping[str, str] = field(factory=dict)
    """The members that are begun, each with how it is now."""
    unchanged: tuple[str, ...] = ()
    """The members that still await their step."""
    own_tests: tuple[str, ...] = ()
    """The pools whose members are tested by the `ready` of their `UpdatePolicy`."""
    changed_outputs: tuple[str, ...] = ()
    outputs: Mapping[str, object] = field(factory=dict)
    """Those of a project's stack after its change, but for the sensitive ones."""
    stack: str = ""
    planned: bool = True
    """False for a stack that can be planned only when others are done."""
    stacks: "tuple[RunReport, ...]" = ()
    """In a project, the report of each stack, in order. The other fields then sum these up."""

    @classmethod
    def of_stacks(cls, parts: "Sequence[RunReport]", *, with_names: bool) -> "RunReport":
        """With `with_names`, each address starts with its stack's name, as in `prod: ADDRESS`."""

        def named(part: RunReport, text: str) -> str:
            return f"{part.stack}: {text}" if with_names and text != part.stack else text

        def joined(name: str) -> tuple[str, ...]:
            return tuple(named(part, text) for part in parts for text in getattr(part, name))

        return cls(
            findings=tuple(
                evolve(each, place=named(part, each.place or part.stack)) if with_names else each
                for part in parts
                for each in part.findings
            ),
            resumed=joined("resumed"),
            first=joined("first"),
            steps=tuple(
                evolve(step, members=tuple(named(part, each) for each in step.members))
                for part in parts
                for step in part.steps
            ),
            others=joined("others"),
            acted=any(part.acted for part in parts),
            finished=joined("finished"),
            unfinished={named(part, key): how for part in parts for key, how in part.unfinished.items()},
            unchanged=joined("unchanged"),
            own_tests=tuple(pool for part in parts for pool in part.own_tests),
            stacks=tuple(parts),
        )

    @property
    def succeeded(self) -> bool:
        """Whether the command exits with 0: there is no error, and no member is left."""
        return not (self.errors or self.unfinished or self.unchanged)
