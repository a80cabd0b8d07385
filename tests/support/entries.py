"""The index of third-party samples, as arguments for `hostspread synth`."""

import json
from typing import Any

from tests.support.corpus import SHARED

CORPUS = SHARED / "corpus"
Entry = dict[str, Any]

# A Kubernetes manifest says nothing of these, and neither does the index.
DEFAULTS = {
    "kubernetes": {"flavor": "m1.small", "image": "linux", "network": "private", "zones": "az1,az2,az3"}
}


def corpus_entries() -> list[Entry]:
    """Each entry with its `files` and an `id`; none if the samples are not there."""
    index = CORPUS / "index.json"
    entries: list[Entry] = json.loads(index.read_bytes()) if index.exists() else []
    for entry in entries:
        entry["files"] = entry["entry"] if isinstance(entry["entry"], list) else [entry["entry"]]
        entry["id"] = entry["files"][0] + "+" * (len(entry["files"]) - 1)
    return entries


def synth_arguments(entry: Entry) -> list[str]:
    words = [str(CORPUS / file) for file in entry["files"]]
    for file in entry.get("environments", []):
        words += ["-e", str(CORPUS / file)]
    for name, value in (DEFAULTS.get(entry["format"], {}) | entry["parameters"]).items():
        words += ["-p", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
    return words
