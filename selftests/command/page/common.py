# SPDX-License-Identifier: MIT
"""What the tests of the page share: one browser, the command, and captures. They run in an empty folder."""
import atexit
import csv
import functools
import itertools
import lzma
import os
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from browser import Browser

DATA = Path(__file__).resolve().parents[2] / "data"
ZEBINS = DATA / "zebin"
PAIR = ZEBINS / "pair-bmg-loaded.zebin"
A, B = "0000:03:00.0", "0000:83:00.0"

with open(ZEBINS / "expected.csv") as table:
    # An IP of each line of PAIR, by its kernel and "file:line".
    IPS = {(row[3], f"{row[6]}:{row[7]}"): int(row[2], 16)
           for row in csv.reader(table) if row[0] == PAIR.name and row[7]}
MIX = IPS["reduce", "mix.h:8"]
GATHER = IPS["gather", "mix.h:8"]
# Lines for capture() that begin the log of a process with PAIR as its module 1.
ONE_PROCESS = ["0 process 7 app", "0 begin", f"0 module 1 {PAIR} {A}", "0 first 1"]

serials = itertools.count()


@functools.cache
def shared_browser():
    browser = Browser(logs_requests=True)
    atexit.register(browser.driver.quit)
    return browser


def run(*command, stdin=b""):
    result = subprocess.run([str(word) for word in command], input=stdin, capture_output=True)
    assert not result.returncode, (command, result.stderr)
    return result.stdout


def save(suffix, content):
    path = Path(f"{next(serials)}{suffix}")
    path.write_bytes(content)
    return path


def capture(lines, *keys):
    """See capture_tool.c for both."""
    tool = f"{os.environ['O']}/selftests/profile/capture_tool"
    return save(".data", run(tool, 0, *keys, stdin="\n".join(lines).encode()))


@functools.cache
def recorded(name):
    """A capture from the test machine; data/README.md describes them."""
    return save(".data", lzma.decompress((DATA / f"recorded/{name}.data.xz").read_bytes()))


def stalls(step, samples, gpu=A, position=0, lost=0):
    """A line for capture(). `samples` leads from IPs to their samples, of which each may have 255."""
    return f"{step} stalls {gpu} {position} {lost} " + " ".join(f"{ip} {count}" for ip, count in samples.items())


def steady(steps, gpu=A):
    """Lines in which `reduce` has as many samples as the number of the step, plus one."""
    return [f"0 load {PAIR}"] + [stalls(step, {MIX: step % 255 + 1}, gpu, step) for step in range(steps)]


def imported(samples, *options):
    """An import, whose IPs have `samples` of the stall `other`."""
    records = b"".join((ip | count << 37).to_bytes(64, "little") for ip, count in samples.items())
    return save(".data", run("gputap", "import", "--from=stall-raw", "--layout=xe2", *options, "-o", "-", "-",
                             stdin=records))


def renamed(*pairs):
    """A copy of PAIR with other names, of the same lengths."""
    content = PAIR.read_bytes()
    for old, new in pairs:
        content = content.replace(old.encode(), new.encode())
    return save(".zebin", content)


def assembled(text):
    """The host's tools make the code, with a section for each kernel. Only the machine number is a GPU's."""
    path = save(".zebin", b"")
    run("cc", "-x", "assembler", "-", "-nostdlib", "-static", "-Wl,--unique=.text.*,-e,0,-n,--build-id=none",
        "-o", path, stdin=text.encode())
    content = path.read_bytes()
    path.write_bytes(content[:18] + b"\xcd\0" + content[20:])
    return path


def first_ips(binary):
    """Of each kernel, by rising address."""
    rows = [line.split("]")[1].split() for line in run("readelf", "-SW", binary).decode().splitlines()
            if "] .text." in line]
    return sorted(int(row[2], 16) // 8 for row in rows)


def rows(by, *arguments):
    text = run("gputap", "report", "--only=stall", "--format=csv", f"--by={by}", *arguments).decode()
    return list(csv.DictReader(text.splitlines()))


def add_up(pairs):
    sums = Counter()
    for key, count in pairs:
        sums[key] += int(count or 0)
    return {key: count for key, count in sums.items() if count}


def total(*arguments):
    return sum(int(row["samples"]) for row in rows("kernel", *arguments))


def number(text):
    """The count with which a text begins; 0 if it is empty."""
    return int(text.split()[0].replace(",", "")) if text else 0


class PageTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.page = shared_browser()

    def tearDown(self):
        self.assertEqual(self.page.errors(), [])

    def open(self, *arguments):
        path = save(".html", run("gputap", "report", "--format=html", *arguments))
        self.page.open(path)
        return path

    def kernel_table(self):
        """For each kernel, its cells by their headings. A cell is its tooltip, if it has one."""
        heads, *body = self.page.table("#kernels")
        return {row[0][0]: {head: title or text for (head, _), (text, title) in zip(heads, row)} for row in body}

    def lanes(self, kind):
        return self.page.texts(f"#time .{kind} > title")
