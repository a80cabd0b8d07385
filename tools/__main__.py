"""Set up whatever is missing: `python -m tools [programs] [providers] [lab]`."""

import argparse

from tools import environment, lab, programs, providers

PARTS = {"programs": programs.set_up, "providers": providers.set_up, "lab": lab.set_up}

parser = argparse.ArgumentParser(prog="python -m tools", description="Set up .venv, and the parts named.")
parser.add_argument("parts", nargs="+", choices=PARTS)
parts = parser.parse_args().parts
environment.set_up()
for part in parts:
    PARTS[part]()
