# SPDX-License-Identifier: MIT
"""Usage: page-bench.py PAGE...

Times how long each page takes to open in Chromium, and to answer each filter, until it is laid out
and drawn. It prints the best of three: the wall time, and the CPU time of the page's thread.
"""
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "selftests/command/page"))
from browser import Browser

VIEWS = ["search=10", "search=f3", "time=600-1800", "phase=solve", "kernel=kernel7", ""]
# A task that a frame's callback queues runs after that frame is drawn.
AFTER_FRAME = "requestAnimationFrame(() => setTimeout(() => arguments[arguments.length - 1](performance.now() - start)))"


def cpu_ms(browser):
    metrics = browser.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime") * 1000


def time_page(browser, path):
    """Returns both times to open it, and those for each view."""
    browser.driver.get("about:blank")
    browser.driver.execute_cdp_cmd("Performance.enable", {})
    browser.open(path)
    times = {"open": (browser.driver.execute_async_script(f"const start = 0; {AFTER_FRAME}"), cpu_ms(browser))}
    whole = browser.samples()
    for view in VIEWS:
        before_ms = cpu_ms(browser)
        wall_ms = browser.driver.execute_async_script(
            f"const start = performance.now(); location.hash = arguments[0]; {AFTER_FRAME}", view)
        times[view or "no filter"] = wall_ms, cpu_ms(browser) - before_ms
        assert view != VIEWS[0] or 0 < browser.samples() < whole
    assert not browser.errors()
    return times


browser = Browser()
try:
    for path in sys.argv[1:]:
        runs = [time_page(browser, path) for _ in range(3)]
        print(f"{path}: {Path(path).stat().st_size / 2**20:.1f} MiB, {browser.samples():,} samples")
        for step in runs[0]:
            wall_ms, thread_ms = map(min, zip(*(run[step] for run in runs)))
            print(f"  {step:30} {wall_ms:6.0f} ms {thread_ms:6.0f} ms of CPU")
finally:
    browser.driver.quit()
