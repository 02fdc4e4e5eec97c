# SPDX-License-Identifier: MIT
"""Usage: views.py TOP CAPTURE_TOOL SEED CASES

Makes random runs, records each in one capture or in two that overlap, and chooses random filters.
Some are merged first. Some runs have processes that share the GPUs, and others only code, as in format 1.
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
from itertools import product

top, capture_tool, first_seed, case_count = sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])

ZEBIN = "pair-bmg-loaded.zebin"
# The second address ends with the first one's text.
GPUS = ["0000:03:00.0", "0000:83:00.0", "0001:03:00.0"]
PHASES = ["setup", "solve", "write"]
STEP_MS = 100

# Two ranks with logs and the same code, a process with no log, and clients that have no name.
RANKS, STRANGER, UNNAMED = [101, 102], 103, 0
BUSY_US = 30000

Code = namedtuple("Code", "ip kernel line")
Batch = namedtuple("Batch", "step gpu position lost records")
# phases has a list for each rank, or only for None. busy has a set for each watched step and GPU.
Run = namedtuple("Run", "steps phases batches beats busy launches")
Launches = namedtuple("Launches", "step pid gpu kernel phase number total")
Filters = namedtuple("Filters", "gpus kernels phases times pids")
Sample = namedtuple("Sample", "step gpu ip kernel line attribution pid phases count")

with open(f"{top}/selftests/data/zebin/expected.csv") as table:
    CODE = [Code(int(row[2], 16), row[3], f"{row[6]}:{row[7]}" if row[7] else None)
            for row in csv.reader(table) if row[0] == ZEBIN]
KERNELS = {code.kernel for code in CODE}
UNKNOWN_CODE = [Code(0x10, None, None), Code(0x22, None, None)]


def sticky(rng, steps, choose, first):
    """A value for each step, which changes now and then."""
    values = []
    for _ in range(steps):
        first = choose() if rng.random() < 0.3 else first
        values.append(first)
    return values


def make_busy(rng, steps):
    def choose():
        clients = RANKS + [STRANGER, UNNAMED]
        return rng.choice([None, {101}, {101}, {102}, {STRANGER}, set(RANKS),
                           set(rng.sample(clients, rng.randint(0, 2)))])

    return {(step, gpu): clients for gpu in GPUS
            for step, clients in enumerate(sticky(rng, steps, choose, choose())) if clients is not None}


def make_launches(rng, phases, batches):
    launches, totals = [], Counter()
    for step, pid, kernel in product(range(len(phases[RANKS[0]])), RANKS, sorted(KERNELS)):
        counter = pid, rng.choice(batches).gpu, kernel, phases[pid][step]
        number = rng.randint(1, 9)
        totals[counter] += number
        launches.append(Launches(step, *counter, number, totals[counter]))
    return launches


def make_run(rng, has_processes):
    steps = rng.randint(4, 24)
    phases = {pid: sticky(rng, steps, lambda: rng.choice(PHASES + [""]), "")
              for pid in (RANKS if has_processes else [None])}
    batches, positions = [], Counter()
    for step in range(steps):
        for gpu in GPUS:
            if rng.random() < 0.3:
                continue
            codes = rng.choices(CODE, k=rng.randint(1, 8)) + rng.sample(UNKNOWN_CODE, rng.randint(0, 1))
            lost = rng.choice([0, 0, rng.randint(1, 50)])
            batches.append(Batch(step, gpu, positions[gpu] + lost, lost,
                                 [(code, rng.randint(1, 255)) for code in codes]))
            positions[gpu] += lost + len(codes)
    return Run(steps, phases, batches, [rng.randint(1, 99) for _ in range(steps)],
               make_busy(rng, steps) if has_processes else {},
               make_launches(rng, phases, batches) if has_processes else [])


def tell_start(run, step):
    zebin = f"{top}/selftests/data/zebin/{ZEBIN}"
    if None in run.phases:
        return [f"{step} load {zebin}"]
    return [f"{step} process {STRANGER} stranger"] + [
        f"{step} {line}" for pid in RANKS
        for line in (f"process {pid} rank", "begin", f"module {pid} {zebin}", f"first {pid}")]


def tell_work(run, step):
    lines = [f"{step} {line}" for it in run.launches if it.step == step for line in (
        f"process {it.pid}", f"launches {it.pid} {it.gpu} {it.kernel} {it.number} {it.total} {it.phase}")]
    for gpu in GPUS:
        clients = run.busy.get((step, gpu))
        if clients is not None:
            lines += [f"{step} {line}" for pid in clients - {UNNAMED}
                      for line in (f"process {pid}", f"busy {gpu} {BUSY_US}")]
            lines.append(f"{step} watch {gpu} {BUSY_US * (UNNAMED in clients)}")
    return lines


def record(run, path, first, end):
    """Writes a capture of the steps from first up to end. GPUS[0] also has OA and a counter."""
    # The work of a step comes after its slices, and that of the step before bears on the first.
    lines = tell_start(run, first) + tell_work(run, first - 1)
    for step in range(first, end):
        for pid, phases in run.phases.items():
            if step == first or phases[step] != phases[step - 1]:
                lines += [f"{step} process {pid}"] * bool(pid) + [f"{step} mark {phases[step]}"]
        for batch in run.batches:
            if batch.step == step:
                records = " ".join(f"{code.ip} {samples}" for code, samples in batch.records)
                lines.append(f"{step} stalls {batch.gpu} {batch.position} {batch.lost} {records}")
        lines += [f"{step} oa {GPUS[0]} busy", f"{step} count {GPUS[0]} {run.beats[step]}"]
        lines += tell_work(run, step)
    with open(path, "wb") as capture:
        subprocess.run([capture_tool, str(first)], input="\n".join(lines).encode(), stdout=capture,
                       check=True)
    return path


def make_filters(rng, run):
    def some(values):
        return rng.sample(values, rng.choice([0, 0, 1, 2]))

    times = [sorted(rng.sample(range(run.steps + 1), 2)) for _ in range(2)]
    pids = some(RANKS + [STRANGER]) if run.launches else []
    return Filters(some(GPUS), some(["reduce", "g*", "nosuch"]), some(PHASES + [""]), some(times), pids)


def options_of(rng, filters):
    gpus = [rng.choice([gpu, gpu.removeprefix("0000:").removeprefix("0") if gpu < "0001" else gpu])
            for gpu in filters.gpus]
    if gpus and rng.random() < 0.5:
        gpus = [",".join(gpus)]
    return ([f"--device={gpu}" for gpu in gpus] +
            [f"--kernel={kernel}" for kernel in filters.kernels] +
            [f"--phase={phase}" for phase in filters.phases] +
            [f"--pid={pid}" for pid in filters.pids] +
            [f"--time={first * STEP_MS}ms-{end * STEP_MS}ms" for first, end in filters.times])


def busy_around(run, step, gpu):
    """Whether the step was watched, and who was busy. A sample can be a little older than its slice,
    and up to four steps older if the watch saw nobody busy since."""
    for back in 1, 2, 4:
        watches = [run.busy[it, gpu] for it in range(step - back, step + 1) if (it, gpu) in run.busy]
        clients = set().union(*watches)
        if clients or not watches:
            break
    return (step, gpu) in run.busy and bool(clients), clients


def phases_of_gpu(run, step):
    return {phases[step] for phases in run.phases.values()} - {""} or {""}


def attribute(run, batch, code, count):
    """By the table in the manual."""
    watched, clients = busy_around(run, batch.step, batch.gpu)
    owners = clients & set(RANKS) if watched else set(run.phases)
    if not owners:
        attribution, code = "other", Code(code.ip, None, None)
    elif clients - set(RANKS) or watched and len(owners) > 1 and not code.kernel:
        attribution = "contended"
    else:
        attribution = "" if not watched else "certain" if len(owners) == 1 else "address"

    possible = owners if code.kernel else clients if watched else set()
    phases = {run.phases[pid][batch.step] for pid in owners} or {""}
    if not watched and not code.kernel:
        phases = phases_of_gpu(run, batch.step)
    return Sample(batch.step, batch.gpu, *code, attribution,
                  min(possible) or None if len(possible) == 1 else None, phases, count)


class Expected:
    """What passes the filters, as the manual defines them."""

    def __init__(self, run, filters):
        def passes_kernel(kernel):
            return not filters.kernels or kernel and any(
                fnmatchcase(kernel, pattern) for pattern in filters.kernels)

        def passes(values, wanted):
            return not wanted or set(values) & set(wanted)

        def may_have_samples(batch):
            watched, clients = busy_around(run, batch.step, batch.gpu)
            if filters.pids and clients & set(filters.pids) and not filters.kernels:
                return True
            return has_code and (not watched or passes(clients, filters.pids))

        gpus = filters.gpus or GPUS
        times = [step for step in range(run.steps)
                 if not filters.times or any(first <= step < end for first, end in filters.times)]
        steps = [step for step in times if passes(phases_of_gpu(run, step), filters.phases)]
        samples = [attribute(run, batch, code, count) for batch in run.batches
                   if batch.step in times and batch.gpu in gpus for code, count in batch.records]
        self.samples = [it for it in samples if passes_kernel(it.kernel) and
                        passes(it.phases, filters.phases) and passes([it.pid], filters.pids)]
        self.total = sum(it.count for it in self.samples)
        self.launches = [it for it in run.launches
                         if it.gpu in gpus and passes_kernel(it.kernel) and not filters.times and
                         passes([it.phase], filters.phases) and passes([it.pid], filters.pids)]

        has_code = any(map(passes_kernel, KERNELS)) and passes(RANKS, filters.pids)
        batches = [batch for batch in run.batches if batch.step in steps and batch.gpu in gpus]
        self.records = sum(len(batch.records) for batch in batches if may_have_samples(batch))
        self.lost = sum(batch.lost for batch in batches if has_code or not filters.kernels)
        total_steps = steps if GPUS[0] in gpus and not filters.kernels and not filters.pids else []
        self.oa_reports = 10 * len(total_steps)
        self.beats = sum(run.beats[step] for step in total_steps)
        self.beats_by_step = [(step, run.beats[step]) for step in total_steps]
        self.duration_ns = len(steps) * STEP_MS * 10**6

    def by(self, key):
        return add_up((key(sample), sample.count) for sample in self.samples)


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


def shown_kernel(sample):
    if sample.attribution == "other":
        return f"[other] stranger ({STRANGER})" if sample.pid else "[other] [unknown]"
    return "[contended] " * (sample.attribution == "contended") + (sample.kernel or "[unknown]")


def doubt(attribution):
    return attribution if attribution in ("contended", "other") else None


def check_rows(expected, arguments):
    keys = {
        "ip": (lambda row: (row["device"], int(row["ip"], 16)), lambda it: (it.gpu, it.ip)),
        "kernel": (lambda row: row["kernel"] or None, lambda it: it.kernel),
        "line": (line_of, lambda it: it.line),
        "process": (lambda row: int(row["pid"] or 0) or None, lambda it: it.pid),
        "phase": (lambda row: row["phase"], lambda it: min(it.phases) if len(it.phases) == 1 else "[several]"),
    }
    of_launches = {"kernel": lambda it: it.kernel, "process": lambda it: it.pid, "phase": lambda it: it.phase}
    for name, (of_row, of_sample) in keys.items():
        rows = read_csv(gputap("report", "--only=stall", "--format=csv", f"--by={name}", *arguments))
        expect(f"CSV by {name}", add_up(((of_row(row), row["attribution"]), row["samples"]) for row in rows),
               expected.by(lambda it: (of_sample(it), it.attribution)))
        expect(f"launches by {name}", add_up(((row["device"], of_row(row)), row["launches"] or 0) for row in rows),
               add_up(((it.gpu, of_launches[name](it)), it.number) for it in expected.launches if name in of_launches))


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


def check_intervals(expected, steps, arguments):
    def end_of(step):
        return (step // steps + 1) * steps * STEP_MS * 10**6

    report = json.loads(gputap("report", "--format=json", "--by=line", f"--interval={steps * STEP_MS}ms", *arguments))
    stalls, totals = (({}, report) if "lost_buffers" in report else (report, report.get("totals", {})))
    rows = stalls.get("rows", [])
    expect("intervals", add_up(((row["time_ns"], line_of(row)), row["samples"]) for row in rows),
           expected.by(lambda it: (end_of(it.step), it.line)))
    expect("their order", [row["time_ns"] for row in rows], sorted(row["time_ns"] for row in rows))
    expect("their counters", add_up((row["time_ns"], row["value"]) for row in totals.get("rows", [])
                                    if row["metric"] == "beats"),
           add_up((end_of(step), beats) for step, beats in expected.beats_by_step))


def check_table(expected, arguments):
    text = gputap("report", "--only=stall", "--by=kernel", "--sum=all", *arguments).decode()
    text = text.replace(",", "")
    rows = re.findall(r"^ *([0-9.]+)% +(\d+) ", text, re.M)
    expect("table", [int(re.search(r"^Samples: +(\d+)", text, re.M)[1]), sum(int(n) for _, n in rows)],
           [expected.total] * 2)
    for share, samples in rows:
        expect("share", share, f"{100 * int(samples) / (expected.total or 1):.1f}")


def check_folded(expected, arguments):
    lines = gputap("report", "--format=folded", *arguments).decode().splitlines()
    expect("folded", add_up((line.split(";")[0], line.split()[-1]) for line in lines),
           expected.by(shown_kernel))


def check_page(expected, arguments):
    page = gputap("report", "--format=html", *arguments).decode()
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    nodes = json.loads(f"[{data['nodes']}]")
    numbers, size = json.loads(f"[{data['cells']}]"), 4 + len(data["reasons"])

    def kernel_of(node):
        parent, label = nodes[6 * node:6 * node + 2]
        return data["texts"][label] if parent < 0 else kernel_of(parent)

    def key_of(step, node, scope):
        scope = data["scopes"][scope]
        return step, kernel_of(node), scope["device"], scope.get("pid"), frozenset(scope["phases"])

    cells = [numbers[at:at + size] for at in range(0, len(numbers), size)]
    expect("page", add_up((key_of(*cell[:3]), sum(cell[4:])) for cell in cells),
           expected.by(lambda it: (it.step, shown_kernel(it), it.gpu, it.pid, frozenset(it.phases))))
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
    tracks = expected.by(lambda it: (it.step, f"kernel {shown_kernel(it)}"))
    tracks |= expected.by(lambda it: (it.step, "stall sbid"))
    expect("Perfetto", add_up(((int(ns) / (STEP_MS * 10**6), names[track]), count)
                              for ns, track, count in events), tracks)


def check_annotate(expected, filters, arguments):
    kernels = expected.by(lambda it: it.kernel and shown_kernel(it))
    kernels.pop(None, None)
    pattern = [] if filters.kernels else ["*"]
    text = gputap("annotate", *pattern, *arguments, status=0 if kernels else 1).decode()
    expect("annotate", add_up(re.findall(r"^((?:\[contended\] )?\w+): (\d+) samples", text.replace(",", ""), re.M)), kernels)


def check_diff(before, after, arguments):
    rows = read_csv(gputap("diff", "--format=csv", *arguments))
    for column, expected in ("before", before), ("after", after):
        expect(f"diff, {column}", add_up(((line_of(row), doubt(row["attribution"])), row[column]) for row in rows),
               expected.by(lambda it: (it.line, doubt(it.attribution))))


attributions = set()
for seed in range(first_seed, first_seed + case_count):
    rng = random.Random(seed)
    run, other_run = (make_run(rng, has_processes=seed % 3) for _ in range(2))
    filters = make_filters(rng, run)
    options = options_of(rng, filters)
    captures = [record(run, "whole", 0, run.steps)]
    if rng.random() < 0.5:
        start, end = sorted(rng.choices(range(1, run.steps), k=2))
        captures = rng.sample([record(run, "first", 0, end), record(run, "second", start, run.steps)], 2)
    case = f"seed {seed}: {options + captures}"
    if seed % 4 == 0:
        gputap("merge", "-o", "merged", *captures)
        captures = ["merged"]

    expected = Expected(run, filters)
    for check in check_rows, check_json, check_table, check_folded, check_page, check_exports:
        check(expected, options + captures)
    check_intervals(expected, rng.randint(1, 3), options + captures)
    check_annotate(expected, filters, options + captures)
    check_diff(expected, Expected(other_run, filters),
               options + ["whole", record(other_run, "other", 0, other_run.steps)])
    attributions |= set(expected.by(lambda it: it.attribution))
expect("whether any case had samples", bool(attributions), True)
if case_count >= 30:
    expect("the attributions that were met", attributions, {"", "certain", "address", "contended", "other"})
