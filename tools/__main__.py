"""Set up whatever is missing: `python -m tools [programs] [ssh] [providers] [lab] [promtool] [otf]
[minio] [cdktn] [guests]`.
"""

import argparse

from tools import environment, guests, lab, minio, otf, programs, promtool, providers

PARTS = {
    "programs": programs.set_up,
    "ssh": programs.set_up_ssh,
    "providers": providers.set_up,
    "lab": lab.set_up,
    "promtool": promtool.set_up,
    "otf": otf.set_up,
    "minio": minio.set_up,
    "cdktn": programs.set_up_cdktn,
    "guests": guests.set_up,
}

parser = argparse.ArgumentParser(prog="python -m tools", description="Set up .venv, and the parts named.")
parser.add_argument("parts", nargs="+", choices=PARTS)
parts = parser.parse_args().parts
environment.set_up()
for part in parts:
    PARTS[part]()
