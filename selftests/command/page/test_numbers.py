# SPDX-License-Identifier: MIT
"""The page has the numbers of the command's CSV, under every filter."""
import re

from common import *

REASONS = "active tdr other control pipe send dist sbid sync inst_fetch".split()
OPTIONS = {"gpu": "--device={}", "pid": "--pid={}", "phase": "--phase={}", "search": "--kernel={}"}


def options_of(view):
    return [f"--time={value.replace('-', 's-')}{'s' * (value[-1] != '-')}" if name == "time" else
            OPTIONS[name].format(value) for name, value in view.items()]


def kernel_of(row):
    if row["attribution"] == "other":
        return f"[other] {row['command']} ({row['pid']})"
    return "[contended] " * (row["attribution"] == "contended") + (row["kernel"] or "[unknown]")


def ends_of_steps(path):
    """In seconds, for each step of 100 ms that has samples."""
    return sorted({int(row["time_ns"]) / 1e9 for row in rows("kernel", "-I", "100ms", path) if int(row["samples"])})


def two_ranks():
    """They have the same code, and differ in their phases. On GPU A they run in turn, and then at once."""
    lines = []
    for pid, phase in (101, "solve"), (102, "write"):
        lines += [f"0 {line}" for line in (f"process {pid} rank", "begin", f"module {pid} {PAIR}", f"first {pid}",
                                           f"mark {phase}")]
    lines.append("0 process 103 stranger")
    turns = [[101]] * 2 + [[102]] * 3 + [[101, 102]] * 2 + [[102, 103]] * 3 + [[103]] * 3
    for step, pids in enumerate(turns):
        lines += [stalls(step, {MIX: 1 + step, GATHER: 50}, A, 2 * step), stalls(step, {MIX: 7}, B, step)]
        for gpu, busy in (A, pids), (B, [101]):
            lines += [f"{step} {line}" for pid in busy for line in (f"process {pid}", f"busy {gpu} 30000")]
            lines.append(f"{step} watch {gpu} 0")
    return capture(lines)


class Numbers(PageTest):
    def check_kernels(self, by_kernel):
        table = self.kernel_table()
        for head, column in ("Samples", "samples"), ("Launches", "launches"), ("Timed", "timed"), \
                            ("GPU time", "gpu_time_ns"):
            self.assertEqual(add_up((name, number(cells.get(head))) for name, cells in table.items()),
                             add_up((kernel_of(row) if column == "samples" else row["kernel"], row[column])
                                    for row in by_kernel), head)

    def check_lines(self, by_line):
        """Those of the listing that is open."""
        kernel, path = re.fullmatch(r"\S+ (.*) in (.*)", self.page.texts("#file option:checked")[0]).groups()
        self.assertEqual(add_up((row[2][0], number(row[0][1])) for row in self.page.table("#source")),
                         add_up((row["line"], row["samples"]) for row in by_line
                                if (kernel_of(row), row["file"]) == (kernel, path)))

    def check(self, captures, **view):
        arguments = options_of(view) + captures
        with self.subTest(arguments=arguments):
            by_kernel = rows("kernel", *arguments)
            self.page.follow(**view)
            self.assertEqual(self.page.samples(), sum(int(row["samples"]) for row in by_kernel))
            self.check_kernels(by_kernel)
            shown = add_up((row[1][0], number(row[0][1])) for row in self.page.table("#reasons"))
            self.assertEqual({name: count for name, count in shown.items() if name in REASONS},
                             add_up((name, row[name]) for row in by_kernel for name in REASONS))
            if self.page.text("#listing"):
                self.check_lines(rows("line", *arguments))

    def test_a_time_has_the_same_slices_at_any_offset_in_their_grid(self):
        for late_ms in 0, 30, 55, 95:
            path = capture(steady(6), f"late={late_ms}")
            self.open(path)
            self.page.type("#from", "0.2")
            self.page.type("#to", "0.4")
            self.assertEqual(self.page.samples(), total("--time=0.2s-0.4s", path), late_ms)

    def test_a_time_has_the_same_slices_in_recorded_captures(self):
        for offset in "00", "53", "67", "95":
            path = recorded(f"offset-{offset}")
            ends = ends_of_steps(path)
            self.open(path)
            for first, last in (ends[0], ends[1]), (ends[2], ends[-2]):
                self.page.type("#from", str(first))
                self.page.type("#to", str(last))
                self.assertEqual(self.page.samples(), total(f"--time={first}s-{last}s", path), offset)

    def test_a_recording_that_began_at_the_edge_of_a_slice_has_no_empty_steps(self):
        for offset in "00", "95":
            path = recorded(f"offset-{offset}")
            ends = ends_of_steps(path)
            # The program launched for a minute, and paused only between launches.
            self.assertGreater(len(ends), 0.98 * (ends[-1] - ends[0]) / 0.1, offset)
            self.open(path)
            self.page.follow(zoom="30-40")
            self.assertGreater("".join(self.page.texts(".heat .shade", "d")).count("M"), 95, offset)

    def test_each_filter_on_a_recording_of_two_gpus_and_two_processes(self):
        captures = [recorded("job")]
        by_process = rows("process", *captures)
        gpus, pids = ({row[name] for row in by_process} - {""} for name in ("device", "pid"))
        ends = ends_of_steps(*captures)
        self.assertEqual((len(gpus), len(pids)), (2, 2))
        self.open(*captures)
        for view in [{}, *({"gpu": gpu} for gpu in gpus), *({"pid": pid} for pid in pids),
                     *({"phase": phase} for phase in ("setup", "solve", "write")), {"search": "reduce"},
                     {"time": f"{ends[1]}-{ends[-3]}"},
                     {"time": f"{ends[2]}-", "gpu": max(gpus), "pid": max(pids), "phase": "write"}]:
            self.check(captures, **view)

    def test_each_filter_where_processes_share_a_gpu(self):
        captures = [two_ranks()]
        self.assertIn("[several]", [row["phase"] for row in rows("phase", *captures)])
        self.open(*captures)
        for view in [{}, {"pid": 101}, {"pid": 103}, {"phase": "solve"}, {"phase": "write"}, {"phase": ""},
                     {"gpu": A, "phase": "solve", "time": "0.1-0.7"}]:
            self.check(captures, **view)
        self.page.follow(pid=102)
        self.assertRegex(self.page.text("#left-out"), "Left out: [0-9]+ samples of no single process")

    def test_pauses_count_as_in_the_command(self):
        # The first two launches begin before the recording. The long copy hides a pause between launches.
        captures = [capture(ONE_PROCESS + [
            f"0 task 1 1 {A} reduce setup", f"0 task 2 1 {A} gather solve", f"0 task 3 0 {A} [copy] solve",
            "0 timed 1 1 0 1000000 5000 10000000 60000000", stalls(0, {MIX: 1}), "1 timed 2 1 0 0 700 9000 700",
            "1 timed 3 2 0 500 5000", "2 timed 1 1 0 0 300", "3 timed 2 1 0 0 200 1000 200"], "late=50")]
        self.open(*captures)
        self.assertEqual(self.kernel_table()["[idle]"]["Timed"], "6")
        for view in {}, {"phase": "solve"}, {"time": "0.1-"}, {"time": "0-0.2"}, {"pid": 7}, {"search": "gather"}:
            self.check(captures, **view)

        for arguments in ["--phase=solve", *captures], ["--kernel=gather", *captures], \
                [capture(ONE_PROCESS + [f"0 task 1 1 {A} reduce", "0 timed 1 1 0 0 5 90 5", f"0 untimed {A} why"])]:
            self.open(*arguments)
            self.check(arguments)

    def test_a_kernel_has_the_shape_of_most_launches_that_pass(self):
        def shape():
            cells = self.kernel_table()["reduce"]
            return cells.get("Items"), cells.get("Group")

        self.open(capture(ONE_PROCESS + [
            stalls(0, {MIX: 1}), f"0 launches 1 {A} reduce 9 9 setup", "0 shape 64 32",
            f"0 launches 1 {A} reduce 3 3 setup", f"0 launches 1 {A} reduce 3 3 write", "0 shape 1024 16",
            f"0 launches 1 {A} reduce 4 4 solve", "3 stop"]))
        self.assertEqual(shape(), ("64x1x1", "32x1x1"))
        self.page.follow(phase="solve")
        self.assertEqual(shape(), ("1024x1x1", "16x1x1"))
        self.page.follow(time="0-0.1")
        self.assertEqual(shape(), (None, None))
        self.assertIn("Left out: the counts and shapes of launches", self.page.text("#left-out"))

    def test_two_gpus_and_two_hosts_can_be_told_apart_and_chosen(self):
        def host(name, run_number, count):
            lines = [f"0 load {PAIR}", stalls(0, {MIX: count}), stalls(0, {GATHER: 2 * count}, B),
                     f"0 count {A} 5", f"0 count {B} 7"]
            return capture(lines, f"host={name}", f"boot={run_number}", f"run={run_number}")

        captures = [host("north", 1, 1), host("south", 2, 10)]
        self.open(*captures)
        self.assertIn(f"south {B}", self.page.text("#time"))
        self.assertEqual(self.page.texts(".caption"), [f"{name} {gpu}: up to {value}" for name in ("north", "south")
                                                       for gpu, value in ((A, 5), (B, 7))])
        self.page.choose("#rows", "GPUs")
        self.assertEqual(self.lanes("heat"), [f"{B} on south: 20 samples", f"{A} on south: 10 samples",
                                              f"{B} on north: 2 samples", f"{A} on north: 1 sample"])
        self.page.choose("#host", "south")
        self.assertEqual(self.page.samples(), total(captures[1]))
        self.page.choose("#gpu", B)
        self.assertEqual(self.page.samples(), total("-D", B, captures[1]))
        self.assertEqual(self.page.texts(".caption"), [f"south {B}: up to 7"])

        self.open("--sum=host", *captures)
        self.assertEqual((self.page.samples(), self.page.text("#host")), (33, ""))
        self.assertIn("sums over hosts and processes", self.page.text("#made-with"))

    def test_the_flame_graph_runs_from_the_caller_to_the_cause(self):
        path = recorded("job")
        self.open(path)
        stacks = add_up((row["stack"].split(";")[0], row["samples"]) for row in rows("caller", path))
        for name, samples in stacks.items():
            self.assertEqual(number(self.page.frame(name).get_attribute("aria-label").split(": ")[1]), samples)
        causes = add_up((row["cause"], row["samples"]) for row in rows("cause", path) if row["cause"])
        self.assertIn("load", causes)
        self.assertEqual(add_up((row[1][0], number(row[0][1])) for row in self.page.table("#reasons")
                                if row[1][0] not in REASONS), causes)
        self.assertRegex(self.page.frame("load").get_attribute("aria-label"), r"It waits for")

        for row in rows("kernel", "--sum=all", path):
            cells = self.kernel_table().get(row["kernel"])
            if row["simd_width"]:
                self.assertEqual((cells["SIMD"], cells["Registers"]), (row["simd_width"], row["registers"]))
        table = run("gputap", "report", "--by=kernel", "--sum=all", "--only=stall", path).decode()
        cells = self.kernel_table()["gather"]
        self.assertRegex(table, rf"{cells['Share']} .* gather +{cells['Leading stall'].replace(' ', ' +')} +{cells['Waits for']}\n")

    def test_samples_in_doubt_are_marked_and_get_no_advice(self):
        # Of its 33 samples, 9 are certain, 4 contended and 20 another process's.
        self.open(DATA / "captures/2/processes.data")
        self.assertIn("12.1% of the samples are contended", self.page.text("#notes"))
        self.assertIn("In doubt: 72.7%", self.page.text("#left-out"))
        self.assertEqual(self.page.texts("#kernels .doubt th"), ["[other] stranger (103)", "[contended] reduce"])
        self.assertEqual(self.page.texts("#source .hottest .share"), ["27.3%"])
        self.assertIn("waits for", self.page.text("#reasons"))
        self.page.frame("[contended] reduce").click()
        self.assertEqual(self.page.texts("#source .hottest .share"), ["12.1%"])
        self.assertNotIn("waits for", self.page.text("#reasons"))

    def test_a_profile_with_too_many_cells_gets_wider_steps_and_keeps_its_numbers(self):
        lines = [stalls(step, {ip: 1 + step % 7 for ip in range(1, 251)}, position=250 * step) for step in range(2000)]
        path = capture(lines)
        self.open(path)
        self.assertIn("steps of 400 ms", self.page.text("#time-detail"))
        self.page.follow(time="10.1-20.3", zoom="10-11")
        self.assertEqual((self.page.value("#from"), self.page.value("#to")), ("10", "20.4"))
        self.assertEqual(self.page.samples(), total("--time=10s-20.4s", path))
        self.assertIn("A column is 100 ms", self.page.text("#time-detail"))

    def test_a_profile_with_too_many_scopes_sums_over_them_and_says_so(self):
        lines = [line for step in range(2100) for line in (
            f"{step} mark phase{step}", stalls(step, dict.fromkeys(range(1, 251), 1), position=250 * step))]
        self.open(capture(lines))
        self.assertEqual(self.page.samples(), 2100 * 250)
        self.assertIn("It sums over phases", self.page.text("#made-with"))
