# SPDX-License-Identifier: MIT
"""Usage: views.py TOP CAPTURE_TOOL SEED CASES

Makes random runs, records each in one capture or in two that overlap, and chooses random filters.
Every view must then show the samples that this file works out from the run itself. The kernel and
line of each IP come from expected.csv, which gputap had no part in making.
"""
import csv
import json
import random
import re
import subprocess
import sys
from collections import Counter, namedtuple
from fnmatch import fnmatchcase

top, capture_tool, first_seed, case_count = sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])

ZEBIN = "pair-bmg-loaded.zebin"
# The second address ends with the first one's text.
GPUS = ["0000:03:00.0", "0000:83:00.0", "0001:03:00.0"]
PHASES = ["setup", "solve", "write"]
STEP_MS = 100

Code = namedtuple("Code", "ip kernel line")
Batch = namedtuple("Batch", "step gpu position lost records")
Run = namedtuple("Run", "steps phases batches beats")
Filters = namedtuple("Filters", "gpus kernels phases times")

with open(f"{top}/selftests/data/zebin/expected.csv") as table:
    CODE = [Code(int(row[2], 16), row[3], f"{row[6]}:{row[7]}" if row[7] else None)
            for row in csv.reader(table) if row[0] == ZEBIN]
KERNELS = {code.kernel for code in CODE}
UNKNOWN_CODE = [Code(0x10, None, None), Code(0x22, None, None)]


def make_run(rng):
    steps = rng.randint(4, 24)
    phases, phase, batches, positions = [], "", [], Counter()
    for step in range(steps):
        if rng.random() < 0.3:
            phase = rng.choice(PHASES + [""])
        phases.append(phase)
        for gpu in GPUS:
            if rng.random() < 0.3:
                continue
            codes = rng.choices(CODE, k=rng.randint(1, 8)) + rng.sample(UNKNOWN_CODE, rng.randint(0, 1))
            lost = rng.choice([0, 0, rng.randint(1, 50)])
            batches.append(Batch(step, gpu, positions[gpu] + lost, lost,
                                 [(code, rng.randint(1, 255)) for code in codes]))
            positions[gpu] += lost + len(codes)
    return Run(steps, phases, batches, [rng.randint(1, 99) for _ in range(steps)])


def record(run, path, first, end):
    """Writes a capture of the steps from first up to end. GPUS[0] also has OA and a counter."""
    lines = [f"{first} load {top}/selftests/data/zebin/{ZEBIN}"]
    for step in range(first, end):
        if step == first or run.phases[step] != run.phases[step - 1]:
            lines.append(f"{step} mark {run.phases[step]}")
        for batch in run.batches:
            if batch.step == step:
                records = " ".join(f"{code.ip} {samples}" for code, samples in batch.records)
                lines.append(f"{step} stalls {batch.gpu} {batch.position} {batch.lost} {records}")
        lines += [f"{step} oa {GPUS[0]} busy", f"{step} count {GPUS[0]} {run.beats[step]}"]
    with open(path, "wb") as capture:
        subprocess.run([capture_tool, str(first)], input="\n".join(lines).encode(), stdout=capture,
                       check=True)
    return path


def make_filters(rng, run):
    def some(values):
        return rng.sample(values, rng.choice([0, 0, 1, 2]))

    times = [sorted(rng.sample(range(run.steps + 1), 2)) for _ in range(2)]
    return Filters(some(GPUS), some(["reduce", "g*", "nosuch"]), some(PHASES + [""]), some(times))


def options_of(rng, filters):
    gpus = [rng.choice([gpu, gpu.removeprefix("0000:").removeprefix("0") if gpu < "0001" else gpu])
            for gpu in filters.gpus]
    if gpus and rng.random() < 0.5:
        gpus = [",".join(gpus)]
    return ([f"--device={gpu}" for gpu in gpus] +
            [f"--kernel={kernel}" for kernel in filters.kernels] +
            [f"--phase={phase}" for phase in filters.phases] +
            [f"--time={first * STEP_MS}ms-{end * STEP_MS}ms" for first, end in filters.times])


class Expected:
    """What passes the filters, as the manual defines them."""

    def __init__(self, run, filters):
        def passes_kernel(kernel):
            return not filters.kernels or kernel and any(
                fnmatchcase(kernel, pattern) for pattern in filters.kernels)

        gpus = filters.gpus or GPUS
        steps = [step for step in range(run.steps)
                 if (not filters.phases or run.phases[step] in filters.phases) and
                 (not filters.times or any(first <= step < end for first, end in filters.times))]
        batches = [batch for batch in run.batches if batch.step in steps and batch.gpu in gpus]
        if not any(map(passes_kernel, KERNELS)):
            batches = []
        self.samples = [(batch, code, samples) for batch in batches
                        for code, samples in batch.records if passes_kernel(code.kernel)]
        self.total = sum(samples for _, _, samples in self.samples)
        self.records = sum(len(batch.records) for batch in batches)
        self.lost = sum(batch.lost for batch in batches)
        total_steps = steps if GPUS[0] in gpus and not filters.kernels else []
        self.oa_reports = 10 * len(total_steps)
        self.beats = sum(run.beats[step] for step in total_steps)
        self.duration_ns = len(steps) * STEP_MS * 10**6

    def by(self, key):
        return add_up((key(batch, code), samples) for batch, code, samples in self.samples)


def add_up(pairs):
    sums = Counter()
    for key, samples in pairs:
        sums[key] += int(samples)
    return {key: samples for key, samples in sums.items() if samples}


def expect(view, got, expected):
    if got != expected:
        sys.exit(f"{case}\n{view}: got {got}, expected {expected}")


def gputap(*arguments, status=0):
    result = subprocess.run(["gputap", *arguments], capture_output=True)
    expect(f"the status of {arguments}, with {result.stderr}", result.returncode, status)
    return result.stdout


def read_csv(output):
    return list(csv.DictReader(output.decode().splitlines()))


def line_of(row):
    return f"{row['file'].removeprefix('/src/')}:{row['line']}" if row["file"] else None


def shown_kernel(code):
    return code.kernel or "[unknown]"


def check_rows(expected, arguments):
    keys = {
        "ip": (lambda row: (row["device"], int(row["ip"], 16)), lambda batch, code: (batch.gpu, code.ip)),
        "kernel": (lambda row: row["kernel"] or None, lambda _, code: code.kernel),
        "line": (line_of, lambda _, code: code.line),
    }
    for name, (of_row, of_sample) in keys.items():
        rows = read_csv(gputap("report", "--only=stall", "--format=csv", f"--by={name}", *arguments))
        expect(f"CSV by {name}", add_up((of_row(row), row["samples"]) for row in rows),
               expected.by(of_sample))


def check_json(expected, arguments):
    report = json.loads(gputap("report", "--format=json", "--sum=all", *arguments))
    # Where a filter leaves totals alone, they are the whole document.
    stalls, totals = (({}, report) if "lost_buffers" in report else (report, report.get("totals", {})))
    expect("JSON", [sum(row["sbid"] for row in stalls.get("rows", [])), stalls.get("records", 0),
                    stalls.get("lost_records", 0)], [expected.total, expected.records, expected.lost])
    beats = sum(row["value"] for row in totals.get("rows", []) if row["metric"] == "beats")
    expect("totals", [totals.get("records", 0), beats], [expected.oa_reports, expected.beats])
    if expected.oa_reports:
        expect("duration", totals["duration_ns"], expected.duration_ns)


def check_table(expected, arguments):
    text = gputap("report", "--only=stall", "--by=kernel", "--sum=all", *arguments).decode()
    text = text.replace(",", "")
    rows = re.findall(r"^ *([0-9.]+)% +(\d+) ", text, re.M)
    expect("table", [int(re.search(r"^Samples: +(\d+)", text, re.M)[1]), sum(int(n) for _, n in rows)],
           [expected.total] * 2)
    for share, samples in rows:
        expect("share", share, f"{100 * int(samples) / expected.total:.1f}")


def check_folded(expected, arguments):
    lines = gputap("report", "--format=folded", *arguments).decode().splitlines()
    expect("folded", add_up((line.split(";")[0], line.split()[-1]) for line in lines),
           expected.by(lambda _, code: shown_kernel(code)))


def check_page(expected, arguments):
    page = gputap("report", "--format=html", *arguments).decode()
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    numbers, size = json.loads(f"[{data['cells']}]"), 2 + len(data["reasons"])

    def kernel_of(node):
        parent, label = data["nodes"][node][:2]
        return label if parent < 0 else kernel_of(parent)

    cells = [numbers[at:at + size] for at in range(0, len(numbers), size)]
    expect("page", add_up(((cell[0], kernel_of(cell[1])), sum(cell[2:])) for cell in cells),
           expected.by(lambda batch, code: (batch.step, shown_kernel(code))))
    expect("the page's loss", data["lost"], expected.lost)
    beats = [value or 0 for series in data["series"] if series["name"] == "beats"
             for value in series["values"]]
    expect("the page's counter", sum(beats), expected.beats)


def decode(export, message, arguments):
    """Other tests hold gputap's two schemas against the real readers."""
    folder = f"{top}/tools/gputap/output/export"
    return subprocess.run(["protoc", f"-I{folder}", f"--decode={export}.{message}", f"{export}.proto"],
                          input=gputap("export", f"--to={export}", "-o-", *arguments),
                          capture_output=True, check=True).stdout.decode()


def check_exports(expected, arguments):
    samples = re.findall(r"^sample \{.*?value: (\d+)", decode("pprof", "Profile", arguments), re.M | re.S)
    expect("pprof", sum(map(int, samples)), expected.total)

    trace = decode("perfetto", "Trace", arguments)
    names = dict(re.findall(r' uuid: (\d+)\s+name: "(.*)"', trace))
    events = re.findall(r"timestamp: (\d+)[^}]*track_uuid: (\d+)\s+counter_value: (\d+)", trace)
    tracks = expected.by(lambda batch, code: (batch.step, f"kernel {shown_kernel(code)}"))
    tracks |= expected.by(lambda batch, _: (batch.step, "stall sbid"))
    expect("Perfetto", add_up(((int(ns) / (STEP_MS * 10**6), names[track]), count)
                              for ns, track, count in events), tracks)


def check_annotate(expected, filters, arguments):
    kernels = expected.by(lambda _, code: code.kernel)
    kernels.pop(None, None)
    pattern = [] if filters.kernels else ["*"]
    text = gputap("annotate", *pattern, *arguments, status=0 if kernels else 1).decode()
    expect("annotate", add_up(re.findall(r"^(\w+): (\d+) samples", text.replace(",", ""), re.M)), kernels)


def check_diff(before, after, arguments):
    rows = read_csv(gputap("diff", "--format=csv", *arguments))
    for column, expected in ("before", before), ("after", after):
        expect(f"diff, {column}", add_up((line_of(row), row[column]) for row in rows),
               expected.by(lambda _, code: code.line))


samples_checked = 0
for seed in range(first_seed, first_seed + case_count):
    rng = random.Random(seed)
    run, other_run = make_run(rng), make_run(rng)
    filters = make_filters(rng, run)
    options = options_of(rng, filters)
    captures = [record(run, "whole", 0, run.steps)]
    if rng.random() < 0.5:
        start, end = sorted(rng.choices(range(1, run.steps), k=2))
        captures = rng.sample([record(run, "first", 0, end), record(run, "second", start, run.steps)], 2)
    case = f"seed {seed}: {options + captures}"

    expected = Expected(run, filters)
    for check in check_rows, check_json, check_table, check_folded, check_page, check_exports:
        check(expected, options + captures)
    check_annotate(expected, filters, options + captures)
    check_diff(expected, Expected(other_run, filters),
               options + ["whole", record(other_run, "other", 0, other_run.steps)])
    samples_checked += expected.total
expect("whether any case had samples", samples_checked > 0, True)
