"""Third-party samples, which lie beside the checkout when they are there at all."""

import re

import pytest

from tools.steps import ROOT

SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no third-party samples beside the checkout")


def affinity_guide() -> list[str]:
    """Its two templates, with the lab's image."""
    guide = (SHARED / "references/heat-affinity-guide.txt").read_text()
    templates = re.findall(r"^heat_template_version.*?(?=^[A-Z])", guide, re.DOTALL | re.MULTILINE)
    return [re.sub("image: .*", "image: linux", text) for text in templates]
