"""Compares check with a real Nova on many workloads: python -m tests.check.differential LOG

What Nova did is kept in LOG, one workload a line. A second run skips the topologies that are there, so it
carries on after an interruption, and judges a changed model without booting anything.
"""

import argparse
import json
import sys
from pathlib import Path

from tests.check.differential.compare import compare
from tests.check.differential.observe import observe
from tests.support.environment import isolate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("log", type=Path)
parser.add_argument("--seeds", type=int, nargs="+", default=range(7), help="one for each topology")
parser.add_argument("--workloads", type=int, default=50, help="on each topology")
parser.add_argument("--orders", type=int, default=2, help="of each workload")
arguments = parser.parse_args()

isolate()
arguments.log.touch()
records = [json.loads(line) for line in arguments.log.read_text().splitlines()]
done = {record["seed"] for record in records}
for seed in (seed for seed in arguments.seeds if seed not in done):
    for record in observe(seed, workloads=arguments.workloads, orders=arguments.orders):
        records.append(record | {"seed": seed})
        with arguments.log.open("a") as log:
            print(json.dumps(records[-1]), file=log)

tally = compare(records)
print(tally)
sys.exit(not tally.passed)
