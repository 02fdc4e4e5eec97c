# SPDX-License-Identifier: MIT
"""The page says what it shows, what it lacks, and why."""
from common import *


class Notices(PageTest):
    def test_the_header_tells_the_origin(self):
        self.open(capture(steady(20), "host=north"))
        release = run("gputap", "--version").decode().split()[1]
        self.assertEqual(self.page.text("#command"), "capture_tool")
        # capture_tool's clock begins 1,700,001,000 s after 1970.
        self.assertEqual(dict(zip(self.page.texts("#facts dt"), self.page.texts("#facts dd"))), {
            "Host": "north", "GPU": A, "Date": "2023-11-14 22:30:00 UTC", "Duration": "2 s",
            "Period": "1,757 cycles (879 ns)", "Records": "20", "Recorded by": f"gputap {release}"})
        self.assertEqual(self.page.text("#made-with"), "")

    def test_a_page_that_was_made_with_filters_says_so(self):
        self.open("--kernel=red*", "--phase=solve", "--time=0.2s-0.5s", "-D", A, capture(["0 mark solve"] + steady(9)))
        self.assertIn(f"made with -D {A} --kernel 'red*' --phase 'solve' --time 0.2s-0.5s", self.page.text("header"))
        ticks = self.page.texts(".axis text")
        self.assertEqual((ticks[0], ticks[-1], self.page.samples()), ("0.2 s", "0.5 s", 3 + 4 + 5))

    def test_a_search_with_no_match_gives_its_reason(self):
        self.open(capture(steady(2)))
        self.page.type("#search", "nosuch")
        self.assertIn("has “nosuch” in its name", self.page.text())
        self.assertNotIn("with -g", self.page.text())
        self.page.follow(search="reduce", phase="nosuch")
        self.assertIn("No samples pass", self.page.text("#left-out"))
        self.assertEqual(self.page.texts("#phase option:checked"), ["nosuch (not in this profile)"])

    def test_an_empty_capture_gives_its_reason(self):
        self.open(capture(["5 stop"]))
        self.assertIn("there are no samples: the GPU gave none", self.page.text())
        self.assertNotIn("with -g", self.page.text())
        self.open(imported({}))
        self.assertIn("the input of the import was empty", self.page.text())

    def test_unknown_code_gives_its_reason(self):
        self.open(imported({0x10: 3}))
        self.assertIn("imported without their code, which --binary adds", self.page.text())
        self.assertIn("100.0% of the samples are in no known kernel", self.page.text("#source-note"))
        self.assertNotIn("with -g", self.page.text())

    def test_a_gap_is_told_at_the_top(self):
        self.open(capture(steady(2) + [f"2 gap {A} 3", stalls(5, {MIX: 1}, position=2)]))
        self.assertRegex(self.page.text("#notes"), f"{A} .* unsampled for 300 ms .it is taken")
        self.assertEqual(self.page.texts(".gap .box title"), [f"{A}: not sampled: it is taken (300 ms from 0.2 s)"])
        self.assertEqual(self.lanes("loss"), [])

    def test_a_cut_capture_among_several_is_named(self):
        whole, other = capture(steady(2)), capture(steady(9), "run=1")
        Path("rank1.data").write_bytes(other.read_bytes()[:-20])
        self.open(whole, "rank1.data")
        self.assertIn("rank1.data", self.page.text("#notes"))
        self.assertNotIn(str(whole), self.page.text("#notes"))
        self.assertEqual(self.page.samples(), total(whole, "rank1.data"))

    def test_many_marks_are_no_loss_and_hide_none(self):
        marks = [f"{step} mark {('even', 'odd')[step % 2]}" for step in range(12000)]
        self.open(capture(steady(1) + marks + ["12000 stop"]))
        self.assertNotIn("Loss", self.page.text("#time"))
        self.assertEqual(self.lanes("phases"), ["Phases: 12,000 phases in sight"])
        self.page.follow(zoom="1199.75-1199.95")
        self.assertEqual(self.page.texts(".phases .box text"), ["odd", "even", "odd"])

        self.open(capture(steady(1) + marks + [stalls(12000, {MIX: 1}, position=10, lost=9)]))
        self.page.follow(zoom="1199-")
        self.assertIn("9 records lost", self.page.texts(".loss .box title")[0])

    def test_one_of_a_thing_is_singular(self):
        self.open(capture([stalls(0, {MIX: 1}, position=1, lost=1)]))
        self.assertIn("1 record was lost", self.page.text("#notes"))
        self.assertNotRegex(" ".join(self.page.texts("header, form, section")), r"\b1 (time|sample|record)s")

    def test_an_import_has_no_place_in_time(self):
        path = imported({MIX: 200})
        self.open(path, capture(steady(3)))
        self.assertEqual((self.page.samples(), self.lanes("heat")), (206, ["reduce: 6 samples"]))
        self.page.follow(time="0-0.1")
        self.assertEqual(self.page.samples(), 1)
        self.assertIn("200 imported samples with no time", self.page.text("#left-out"))

        self.open(path)
        self.assertEqual(self.page.text("#time-section"), "")
        self.assertIn("times of samples", self.page.text("#lacks"))

    def test_captures_of_format_1_open_and_say_what_they_lack(self):
        for path in sorted((DATA / "captures/1").iterdir()):
            self.open(path)
            self.assertEqual(self.page.samples(), total(path), path)
            self.assertIn("processes (names go by address alone); times of kernels", self.page.text("#lacks"))
            self.assertEqual(self.page.texts("#facts dd")[-1], "unknown")

    def test_a_capture_with_times_and_no_samples_shows_its_launches(self):
        self.open(DATA / "captures/2/timed.data")
        self.assertEqual({name: cells["GPU time"] for name, cells in self.kernel_table().items()},
                         {"solve": "90,000,000 ns", "[copy]": "3,000 ns", "[idle]": "1,000,000 ns"})
        self.assertIn("no stall samples", self.page.text("#left-out"))
        self.page.type("#search", "nosuch")
        self.assertIn("has “nosuch” in its name", self.page.text("#left-out"))

    def test_names_stay_text_in_the_url_too(self):
        kernel, phase = "<!--<i", "</script><b>&a=b#%20+\"'"
        binary = renamed(("gather", kernel), ("pair.cl", '</p>"&;'))
        self.page.requests()
        path = self.open(capture([f"0 load {binary}", stalls(0, {MIX: 1}), f"1 mark {phase}",
                                  stalls(1, {IPS["gather", "pair.cl:10"]: 5, MIX: 2}, position=1)], "host=<u>"))
        self.page.choose("#phase", phase)
        self.page.find("#kernels tbody button").click()
        self.page.type("#search", kernel)
        self.page.driver.refresh()
        self.assertEqual((self.page.samples(), self.page.value("#search")), (5, kernel))
        self.assertEqual(self.page.texts("#kernels .open th"), [kernel])
        self.assertIn('</p>"&;', self.page.text("#file"))
        self.page.follow(phase="<b>", search="<i>", kernel="__proto__", rows="constructor", time="1e9-.", zoom=".-..",
                         frame="-1", curves="9,x", sort="<u>", source="x", below="y")
        self.assertEqual((self.page.samples(), self.page.texts("b, i, u")), (0, []))
        self.assertEqual({url for url in self.page.requests() if not url.startswith(("data:", "chrome:"))},
                         {path.resolve().as_uri()})
