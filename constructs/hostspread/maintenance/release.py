"""A release: several stacks of one program, shown as a whole and then rolled in turn."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from json import dumps

from attrs import evolve, frozen

from hostspread.findings import Finding, FindingsError, InputError, input_error, listed, new_finding, suggest
from hostspread.findings.waivers import mark_waived
from hostspread.maintenance.names import Names
from hostspread.maintenance.plans.planner import planner_in
from hostspread.maintenance.plans.rolling import roll_stack
from hostspread.maintenance.reports import RunReport
from hostspread.maintenance.session import not_approved
from hostspread.maintenance.settings import Settings
from hostspread.maintenance.stops import Interrupted, Stopped
from hostspread.maintenance.waiting import Waiter
from hostspread.projects.cdktf_project import Synthesis
from hostspread.projects.stack_folder import StackFolder, part
from hostspread.terraform.binary import TerraformError
from hostspread.terraform.sources import Variables

_FOR_OTHER_STACKS = "cross-stack-output-"


@frozen
class Preview:
    report: RunReport
    has_work: bool
    """If not, the report is the stack's result: it is up to date, or its change is refused."""


@frozen
class Release:
    synthesis: Synthesis
    stacks: Sequence[StackFolder]
    """Those to roll, in order."""
    program: str
    variables: Variables
    settings: Settings
    waiter: Waiter

    def run(self) -> RunReport:
        declared = {name for stack in self.stacks for name in part(stack.configuration, "variable")}
        if unknown := self.variables.values.keys() - declared:
            name = min(unknown)
            raise input_error("--var", f"no stack has a variable {name!r}", suggest(name, sorted(declared)))
        if len(self.stacks) == 1:  # its own proposal is the whole, so one plan will do
            try:
                return self._whole([self._roll(self.stacks[0], self.settings, self._ask)])
            except Interrupted as interrupt:
                raise Interrupted(self._whole([interrupt.report])) from None

        names, previews = Names(across_stacks=True), dict[str, Preview]()
        settings = evolve(self.settings, names=names, dry_run=False)
        for stack in self.stacks:
            previews[stack.name] = self._preview(stack, settings, previews)
        reports = [each.report for each in previews.values()]
        if any(each.report.errors and not each.has_work for each in previews.values()):
            return self._whole(reports)
        if all(each.planned for each in reports):
            names.refuse_unknown()
        if self.settings.dry_run or not any(each.has_work for each in previews.values()):
            return self._whole(reports)
        if not self._ask(*reports):
            return not_approved(self._whole(reports))
        result = self._roll_all(settings, previews)
        try:
            names.refuse_unknown()
        except InputError as error:  # it might have been in a stack that could not be planned at first
            return evolve(result, findings=result.findings + error.findings) if result.succeeded else result
        return result

    def _preview(self, stack: StackFolder, settings: Settings, earlier: dict[str, Preview]) -> Preview:
        proposals: list[RunReport] = []

        def decline(proposal: RunReport) -> bool:
            proposals.append(proposal)
            return False

        awaited = [name for name in self._needs(stack) if name in earlier and earlier[name].has_work]
        try:
            result = self._roll(stack, settings, decline)
        except InputError as error:
            if not awaited or error.findings[0].rule != "terraform-failed":
                raise
            summary = f"this stack can be planned only after {listed(awaited)}"
            fix = "none is needed: its steps are shown then, before it is changed"
            why = new_finding("stack-waits", summary, fix, stack.name, error.findings[0].details[:1], "info")
            return Preview(RunReport(findings=(why,), stack=stack.name, planned=False), has_work=True)
        return Preview(proposals[0] if proposals else result, has_work=bool(proposals))

    def _roll_all(self, settings: Settings, previews: dict[str, Preview]) -> RunReport:
        results: list[RunReport] = []
        for stack in self.stacks:
            preview = previews[stack.name]
            if not all(each.succeeded for each in results):
                summary = "this stack was not begun, because one before it did not finish"
                left = new_finding("stack-waits", summary, "run the same command again", stack.name)
                results.append(RunReport(findings=(left,), stack=stack.name))
            elif preview.has_work or any(each.acted and each.stack in self._needs(stack) for each in results):
                try:
                    results.append(self._roll(stack, settings, self._asking_unless_shown(preview.report)))
                except Interrupted as interrupt:
                    raise Interrupted(self._whole([*results, interrupt.report])) from None
                except FindingsError as error:  # what is done already must be reported too
                    results.append(RunReport(findings=error.findings, stack=stack.name))
            else:
                results.append(preview.report)
        return self._whole(results)

    def _roll(
        self, stack: StackFolder, settings: Settings, approve: Callable[[RunReport], bool]
    ) -> RunReport:
        def approve_named(proposal: RunReport) -> bool:
            return approve(evolve(proposal, stack=stack.name))

        cloud = stack.provider_setting("cloud") or settings.cloud
        settings = evolve(settings, cloud=cloud, approve=approve_named)
        declared = part(stack.configuration, "variable")  # Terraform refuses any other
        own = evolve(self.variables, values={k: v for k, v in self.variables.values.items() if k in declared})
        try:
            with planner_in(stack, self.program, own, settings, self.waiter) as planner:
                report = evolve(roll_stack(planner), stack=stack.name)
                with suppress(TerraformError):  # they are only a courtesy
                    outputs = planner.terraform.outputs() if report.acted else {}
                    shown = {k: v for k, v in outputs.items() if not k.startswith(_FOR_OTHER_STACKS)}
                    report = evolve(report, outputs=shown)
                return report
        except Stopped as stopped:
            return RunReport(findings=stopped.findings, stack=stack.name)
        except Interrupted as interrupt:
            raise Interrupted(evolve(interrupt.report, stack=stack.name)) from None
        except InputError as error:
            raise InputError(*(self._with_hint(each, stack) for each in error.findings)) from None

    def _with_hint(self, finding: Finding, stack: StackFolder) -> Finding:
        """A plan fails if it reads an output that another stack has not made yet."""
        left_out = set(self._needs(stack)).difference(each.name for each in self.stacks)
        if finding.rule != "terraform-failed" or not left_out:
            return finding
        names = " ".join([*sorted(left_out), stack.name])
        return evolve(
            finding,
            fix=f"{finding.fix}; if a stack that it needs must go first, run `hostspread roll {names}`",
        )

    def _ask(self, *proposals: RunReport) -> bool:
        return not self.settings.approve or self.settings.approve(self._whole(proposals))

    def _asking_unless_shown(self, shown: RunReport) -> Callable[[RunReport], bool]:
        def approve(proposal: RunReport) -> bool:
            if _changes(proposal) <= _changes(shown):
                return True
            if shown.planned:
                self.waiter.stage(f"The steps of {proposal.stack} are no longer those that were shown")
            return self._ask(proposal)

        return approve

    def _needs(self, stack: StackFolder) -> Sequence[str]:
        return self.synthesis.dependencies[stack.name]

    def _whole(self, parts: Sequence[RunReport]) -> RunReport:
        whole = RunReport.of_stacks(parts, with_names=len(self.stacks) > 1)
        readers = mark_waived(list(self._readers(parts)), self.settings.waivers)
        return evolve(whole, findings=(*whole.findings, *readers))

    def _readers(self, parts: Sequence[RunReport]) -> Iterator[Finding]:
        """The stacks whose plans will change with an output of another."""
        reports, in_release = {each.stack: each for each in parts}, {each.name for each in self.stacks}
        for name, stack in self.synthesis.stacks.items():
            if name in reports and not reports[name].planned:
                continue
            for source in filter(None, map(reports.get, self._needs(stack))):
                read = _read_by(stack, source.changed_outputs)
                if read and not (source.acted and name in in_release):
                    yield _reads_changed_outputs(name, source, read, is_in_release=name in in_release)


def _reads_changed_outputs(
    name: str, source: RunReport, outputs: list[str], *, is_in_release: bool
) -> Finding:
    if is_in_release:
        summary = f"this stack reads outputs of {source.stack} that will change, so its steps may too"
        fix = "none is needed: if they do, they are shown and asked for again"
    else:
        summary = f"this stack reads outputs of {source.stack} that change, and is not in this release"
        fix = f"run `hostspread roll {name}` afterwards"
    return new_finding("stack-waits", summary, fix, name, outputs)


def _read_by(stack: StackFolder, outputs: Sequence[str]) -> list[str]:
    if not outputs:  # the usual case, and a large stack is slow to search
        return []
    read = set(re.findall(r"\.outputs\.([\w-]+)", dumps(stack.configuration)))
    return [name.removeprefix(_FOR_OTHER_STACKS) for name in outputs if name in read]


def _changes(proposal: RunReport) -> set[object]:
    return {*proposal.resumed, *proposal.first, *proposal.steps, *proposal.others}
