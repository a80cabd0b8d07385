"""Third-party samples, which lie beside the checkout when they are there at all."""

import pytest

from tools.steps import ROOT

SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no third-party samples beside the checkout")
