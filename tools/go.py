"""Go, from conda-forge, for as long as one build takes."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tools.steps import CACHE, conda_install, run

GO = "go-nocgo==1.26.3"


class Go(NamedTuple):
    scratch: Path

    @property
    def modules(self) -> Path:
        return self.scratch / "modules"

    def run(self, *arguments: str | Path, **settings: str) -> None:
        prefix = self.scratch / "conda"
        settings |= {
            "CGO_ENABLED": "0",
            "GOCACHE": str(self.scratch / "build"),
            "GOMODCACHE": str(self.modules),
            "GOROOT": str(prefix / "go"),
        }
        run(prefix / "bin/go", *arguments, cwd=self.scratch, env=settings)


@contextmanager
def go_toolchain() -> Iterator[Go]:
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        conda_install(Path(scratch, "conda"), GO)
        yield Go(Path(scratch))
