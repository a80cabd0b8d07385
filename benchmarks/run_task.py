"""Sends `run-task` 50 requests at once, each with a plan of 1,000 servers. Half of them must fail."""

import json
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.guard import changes
from benchmarks.measure import options, print_table, sample_memory
from tests.support.planning import plan
from tests.support.run_tasks import run_task

REQUESTS = 50


def main() -> None:
    options(__doc__)
    unsafe = list(changes(1000))
    safe = [
        each | {"change": each["change"] | {"actions": ["no-op"], "after": each["change"]["before"]}}
        for each in unsafe
    ]
    plans = {"failed": json.dumps(plan(*unsafe)).encode(), "passed": json.dumps(plan(*safe)).encode()}
    expected, sizes = list(plans) * (REQUESTS // 2), [0]
    with run_task() as task, ThreadPoolExecutor(REQUESTS) as pool:
        threading.Thread(target=sample_memory, args=[task.process, sizes], daemon=True).start()
        requests, began = [task.service.request(plans[status]) for status in expected], time.perf_counter()
        statuses = set(pool.map(task.send, requests))
        answered = time.perf_counter() - began
        results = [task.service.result(each)["attributes"]["status"] for each in requests]
        judged = time.perf_counter() - began
    if (statuses, results) != ({200}, expected):
        sys.exit(f"Wrong answers: {statuses}, {results}")
    row = [str(REQUESTS), f"{answered:.2f} s", f"{judged:.0f} s", f"{max(sizes) / 2**20:.0f} MiB"]
    print_table(["Requests, all judged rightly", "All answered in", "All judged in", "Peak memory"], [row])


if __name__ == "__main__":
    main()
