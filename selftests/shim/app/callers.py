# SPDX-License-Identifier: MIT
"""Usage: callers.py ZEBIN. Launches through Level Zero, from several functions."""
import gc
import os
import threading

from level_zero import launch, releasing


def prepare():
    launch()  # in prepare


class Solver:
    def step(self):
        for _ in range(3):
            launch()  # in step


prepare()
Solver().step()
# Each of these is likely to get the address of the one before.
for number in range(2):
    exec(f"def made_{number}(): launch()\nmade_{number}()\ndel made_{number}")
worker = threading.Thread(target=prepare)
worker.start()
worker.join()
launch(releasing)
assert gc.isenabled()
# A simulated launch never ends, and the runtime would wait for it.
os._exit(0)
