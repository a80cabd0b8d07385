"""A folder with `cdktf.json`: running its program, and finding its stacks in the order of a release."""

import json
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from attrs import evolve, frozen

from hostspread.files import Node, read_document, read_json
from hostspread.findings import Finding, InputError, input_error, new_finding, suggest
from hostspread.model.quorums import Pattern
from hostspread.projects.stack_folder import SETTINGS, SYNTHESIZED, StackFolder, part
from hostspread.terraform.binary import has_terraform_files

_LINES_SHOWN = 30


def is_project(folder: Path) -> bool:
    return (folder / SETTINGS).is_file()


@frozen
class Synthesis:
    """The stacks that a program last wrote."""

    stacks: Mapping[str, StackFolder]
    """By name. Each comes after those that it depends on."""
    dependencies: Mapping[str, Sequence[str]]
    remarks: Sequence[str]
    """The warnings of its constructs."""

    def chosen(self, names: Sequence[str]) -> list[StackFolder]:
        """As for `cdktf deploy`, only a program of one stack needs no name."""
        if not self.stacks:
            raise input_error(None, "the program has no stack", "add an OpenStackStack to it")
        if not names and len(self.stacks) > 1:
            fix = f"name those that you mean, or '*' for all: {', '.join(self.stacks)}"
            raise input_error(None, f"the program has {len(self.stacks)} stacks", fix)
        for name in names:
            if not Pattern(name).names(self.stacks):
                is_expanded = SETTINGS in names
                fix = (
                    "put '*' in quotes, or the shell expands it"
                    if is_expanded
                    else suggest(name, self.stacks)
                )
                raise input_error(None, f"the program has no stack {name!r}", fix)
        patterns = list(map(Pattern, names or ["*"]))
        return [stack for name, stack in self.stacks.items() if any(each.names([name]) for each in patterns)]


@frozen
class CdktfProject:
    folder: Path
    app: str
    """The shell command that runs the program."""
    output: Path
    context: object

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not is_project(folder):
            fix = "run this in the project's folder, or name a folder of Terraform files"
            raise input_error(str(folder.absolute()), f"there is no {SETTINGS} here", fix)
        settings = read_document(folder / SETTINGS)
        if not (app := settings.get("app")):
            raise settings.error(
                "'app' is missing", 'give the command that runs the program: "python main.py"'
            )
        output = settings.get("output") or Node.of("cdktf.out", SETTINGS)
        context = part(read_json(folder / SETTINGS), "context")
        return cls(folder, app.as_text(), folder / output.as_text(), context)

    def synthesize(self) -> Synthesis:
        """Run the program as `cdktf synth` does, which would add two seconds."""
        variables = {
            "CDKTF_OUTDIR": str(self.output.absolute()),
            "CDKTF_CONTEXT_JSON": json.dumps(self.context),
        }
        with suppress(OSError):  # the program then says why
            self.output.mkdir(parents=True, exist_ok=True)
        written_before = _written_at(self._manifest)
        ran = subprocess.run(
            self.app,
            shell=True,
            cwd=self.folder,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if ran.returncode:
            summary, fix = f"`{self.app}` failed", "remove the cause that the lines above give"
        elif _written_at(self._manifest) == written_before:
            summary = f"`{self.app}` wrote nothing to {self.output}"
            fix = 'end the program with app.synth(), and give App no outdir: "output" here sets that'
        else:
            return self.last_synthesis()
        lines = ran.stdout.splitlines()[-_LINES_SHOWN:]
        raise InputError(new_finding("synthesis-failed", summary, fix, str(self.folder / SETTINGS), lines))

    @property
    def is_synthesized(self) -> bool:
        return self._manifest.is_file()

    def last_synthesis(self) -> Synthesis:
        if not self.is_synthesized:
            raise input_error(str(self.output), "the project is not synthesized yet", "run `cdktf synth`")
        listed = part(read_json(self._manifest), "stacks")
        dependencies = {name: part(listed, name).get("dependencies") or [] for name in listed}
        try:
            order = [name for name in TopologicalSorter(dependencies).static_order() if name in listed]
        except CycleError as cycle:
            summary = f"stacks depend on each other in a circle: {' -> '.join(cycle.args[1])}"
            raise input_error(str(self._manifest), summary, "move a construct to the other stack") from None
        stacks = {name: StackFolder.read(self.output / "stacks" / name, self.folder) for name in order}
        annotations = (each for name in order for each in part(listed, name).get("annotations") or ())
        remarks = [
            str(each.get("message")) for each in annotations if str(each.get("level")).endswith("warn")
        ]
        return Synthesis(stacks, dependencies, remarks)

    @property
    def _manifest(self) -> Path:
        return self.output / "manifest.json"


def folder_or_stacks(words: Sequence[str]) -> tuple[Path | None, Sequence[str]]:
    """Tell a folder from the names of stacks. A stack may have the name of a folder of the program's code."""
    if len(words) == 1:
        path = Path(words[0])
        if has_terraform_files(path) or is_project(path) or len(path.parts) > 1 or not is_project(Path()):
            return path, ()
    return None, words


def find_stack(name_or_folder: Path) -> StackFolder:
    """A folder of Terraform files, or else that stack of the project here, as it was last synthesized."""
    folder, names = folder_or_stacks([str(name_or_folder)])
    if folder and (has_terraform_files(folder) or not is_project(folder)):
        return StackFolder.read(folder)
    first, *others = CdktfProject.read(folder or Path()).last_synthesis().chosen(names)
    if others:
        raise input_error(None, f"{str(name_or_folder)!r} names several stacks", "name one")
    return first


def stacks_here() -> list[StackFolder]:
    """Those of the project in the current folder, if there is one, as they were last synthesized."""
    project = CdktfProject.read(Path()) if is_project(Path()) else None
    return list(project.last_synthesis().stacks.values()) if project and project.is_synthesized else []


def out_of_date(stack: StackFolder) -> Iterator[Finding]:
    """Say so if the program has been edited since it wrote this stack. Only then is it run, to compare."""
    if not stack.configuration or not is_project(stack.project):
        return
    written = _written_at(stack.path / SYNTHESIZED)
    edited = next((file for file in _sources(stack.project) if _written_at(file) > written), None)
    if not edited:
        return
    summary = f"{edited.relative_to(stack.project)} was edited after this stack was synthesized"
    fix = f"run `hostspread roll {stack.name}` in the project's folder, which synthesizes first"
    try:
        with TemporaryDirectory(prefix="hostspread-") as scratch:
            now = evolve(CdktfProject.read(stack.project), output=Path(scratch)).synthesize().stacks
    except InputError:
        yield new_finding("old-synthesis", summary, fix, str(stack.path), ["it does not synthesize here"])
        return
    if stack.name not in now or now[stack.name].configuration != stack.configuration:
        yield new_finding("old-synthesis", summary, fix, str(stack.path), ["it now gives another stack"])


def _sources(project: Path) -> Iterator[Path]:
    yield project / SETTINGS
    for folder, children, files in os.walk(project):
        if "pyvenv.cfg" in files:
            children.clear()
        children[:] = [name for name in children if not name.startswith(".") and name != "node_modules"]
        yield from (Path(folder, name) for name in files if name.endswith(".py"))


def _written_at(file: Path) -> int:
    return file.stat().st_mtime_ns if file.is_file() else 0
