# SPDX-License-Identifier: MIT
"""Usage: python-launches.py ZEBIN. Prints the CPU time in ns of a launch from 20 Python frames."""
import os
import time

from level_zero import launch

LAUNCHES = 20000
# The module and launch() bring these to 20.
NESTED_CALLS = 18


def measure(depth):
    if depth > 1:
        return measure(depth - 1)
    begin_ns = time.thread_time_ns()
    for _ in range(LAUNCHES):
        launch()
    return (time.thread_time_ns() - begin_ns) // LAUNCHES


print(measure(NESTED_CALLS), flush=True)
# A simulated launch never ends, and the runtime would wait for it.
os._exit(0)
