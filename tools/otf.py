"""OTF, an independent server for Terraform Cloud's API, and the PostgreSQL that it needs.

OTF is built from a copy of its Go module, which is changed so that it calls nothing outside this machine and
can answer for a saved plan.
"""

import shutil
import sys
from pathlib import Path

from tools.go import go_toolchain
from tools.steps import CACHE, conda_install, once

MODULE, VERSION = "github.com/leg100/otf", "0.6.3"
POSTGRES_VERSION = "18.6"
OTF_HOME = CACHE / f"otf-{VERSION}"
POSTGRES_HOME = CACHE / f"postgresql-{POSTGRES_VERSION}"

# Each is a file, the text to find there, and the Go statements to put after that text.
ADDITIONS = [
    # Ask for no latest version, probe no public address, and download no Terraform.
    ("cmd/otfd/main.go", "daemon.NewConfig()", "cfg.DisableLatestChecker = true"),
    ("internal/ip.go", "GetOutboundIP() (netip.Addr, error) {", 'return netip.ParseAddr("127.0.0.1")'),
    (
        "internal/engine/download.go",
        "getZipfile(ctx context.Context) (string, error) {",
        'return "", fmt.Errorf("downloads are switched off")',
    ),
    # `terraform show` asks for a run together with its plan.
    (
        "internal/run/api/tfe.go",
        "api.includeWorkspace)",
        """responder.Register("plan", func(ctx context.Context, parent any) ([]any, error) {
            shown, isRun := parent.(*run.TFERun)
            if !isRun { return nil, nil }
            found, err := client.GetRun(ctx, shown.ID)
            if err != nil { return nil, err }
            id, phase := resource.ConvertTfeID(found.ID, "plan"), found.Plan
            plan := run.TFEPlan{ID: id, Status: string(phase.Status), HasChanges: phase.HasChanges()}
            return []any{&plan}, nil
        })""",
    ),
    # In the hosted service, a saved plan that is never applied does not hold up the next run.
    (
        "internal/run/api/tfe.go",
        "run.Variable{Key: from.Key, Value: from.Value}\n\t}",
        """saved := run.ListOptions{WorkspaceID: &params.Workspace.ID}
        saved.Statuses = []runstatus.Status{runstatus.Planned}
        if waiting, err := a.client.ListRuns(r.Context(), saved); err == nil {
            for _, earlier := range waiting.Items { a.client.DiscardRun(r.Context(), earlier.ID) }
        }""",
    ),
]


def add_statements(file: Path, after: str, statements: str) -> None:
    source = file.read_text("utf-8")
    if source.count(after) != 1:
        sys.exit(f"Set-up stopped, because OTF's {file.name} does not hold {after!r} exactly once.")
    file.write_text(source.replace(after, f"{after}\n{statements}\n"), "utf-8")


def build_otf() -> None:
    with go_toolchain() as go:
        go.run("mod", "download", "-modcacherw", f"{MODULE}@v{VERSION}")
        copy = go.scratch / "otf"
        shutil.copytree(go.modules / f"{MODULE}@v{VERSION}", copy, copy_function=shutil.copyfile)
        for file, after, statements in ADDITIONS:
            add_statements(copy / file, after, statements)
        unoptimised = "-gcflags=all=-N -l"  # it builds sooner, and serves only tests
        go.run("build", "-C", copy, "-modcacherw", unoptimised, "-o", OTF_HOME / "otfd", "./cmd/otfd")


def install_postgres(prefix: Path = POSTGRES_HOME) -> None:
    conda_install(prefix, f"postgresql=={POSTGRES_VERSION}")


def set_up() -> None:
    if sys.platform == "linux":
        title = f"Building OTF {VERSION} (several minutes, once for each machine)"
        once(title, OTF_HOME, repr(ADDITIONS), build_otf)
        once(f"Installing PostgreSQL {POSTGRES_VERSION} for OTF", POSTGRES_HOME, "", install_postgres)
