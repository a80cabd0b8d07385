from tools.reference import pages
from tools.steps import ROOT

for name, text in pages().items():
    (ROOT / "docs" / name).write_text(text, "utf-8")
