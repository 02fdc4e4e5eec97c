# SPDX-License-Identifier: MIT
"""The page under a user's keys and pointer."""
from selenium.webdriver import Keys

from common import *


def two_kernels():
    return capture([f"0 load {PAIR}"] + [line for step in range(10) for line in (
        stalls(step, {MIX: 30, GATHER: step + 1}, position=2 * step), f"{step} count {A} 5", f"{step} count {B} 5")])


class Controls(PageTest):
    def test_history_reload_and_a_link_restore_the_view(self):
        def view():
            return (self.page.value("#search"), self.page.value("#from"), self.page.samples(),
                    self.page.text("#detail"))

        other = self.open(capture(steady(1)))
        self.open(two_kernels())
        self.page.type("#search", "gather")
        searched = view()
        self.page.type("#from", "0.8")
        self.page.frame("mix_step").click()
        zoomed, link = view(), self.page.driver.current_url
        self.assertEqual((searched[2], zoomed[2]), (55, 19))

        self.page.open(other)
        self.page.driver.back()
        self.assertEqual(view(), zoomed)
        self.page.driver.back()
        self.page.driver.back()
        self.assertEqual(view(), searched)
        self.page.driver.back()
        self.assertEqual(view()[:3], ("", "", 355))
        self.page.driver.forward()
        self.assertEqual(view(), searched)
        self.page.open(other)
        self.page.driver.get(link)
        self.assertEqual(view(), zoomed)
        self.page.find("#reset").click()
        self.assertEqual(view()[:3], ("", "", 355))

    def test_curves_have_plain_units(self):
        self.open(capture([f"0 gauge {A} actual-frequency MHz 1950 1", f"0 gauge {A} busy % 45 0.01"]))
        self.assertRegex(self.page.text("#time"), r"up to 1\.95 GHz.*up to 0\.45%")

    def test_a_curve_breaks_where_the_gpu_was_idle_and_not_where_a_slice_came_late(self):
        self.open(capture([f"0 oa {A} busy", f"1 oa {A} idle", f"2 oa {A} busy", f"4 oa {A} busy", f"7 oa {A} busy"]))
        self.assertEqual([path.count("M") for path in self.page.texts(".trace", "d")], [3, 3])

    def test_a_curve_is_added_on_request_and_can_be_removed(self):
        self.open(capture([f"0 oa {A} busy"]))
        before = self.page.text("#time")
        self.page.find("#series").send_keys(Keys.ARROW_DOWN * 4, Keys.HOME)
        self.assertEqual(self.page.text("#time"), before)
        self.page.press(Keys.TAB, Keys.ENTER)
        self.assertEqual(self.page.texts(".curve .label")[2:], ["GpuTime"])
        for _ in range(3):
            self.assertEqual(self.page.press(Keys.TAB, Keys.ENTER), "add-curve")
        self.page.driver.refresh()
        self.assertEqual(self.lanes("curve"), [])

    def test_the_curve_to_add_is_of_the_chosen_gpu(self):
        self.open(two_kernels())
        self.page.follow(gpu=B, curves="")
        self.page.find("#add-curve").click()
        self.assertEqual(self.lanes("curve"), [f"beats on node {B}"])

    def test_a_lane_of_several_hosts_has_the_whole_of_each_launch(self):
        def host(number, queues, step):
            launches = [f"{step} timed 1 {queue} 0 0 100000000" for queue in queues]
            return capture([*ONE_PROCESS, f"0 task 1 1 {A} reduce", *launches, "2 stop"],
                           f"host=h{number}", f"boot={number}", f"run={number}")

        self.open(host(1, range(1, 5), 1), host(2, [1], 0))
        self.assertEqual(self.lanes("launches")[-1], "2 other queues: 2 launches in sight")
        ground, shade = (self.page.find(f".launches {part}").rect["width"] for part in (".ground", "[opacity='1']"))
        self.assertAlmostEqual(shade, ground / 2, delta=3)

    def test_the_line_under_the_flame_graph_follows_the_filters(self):
        self.open(two_kernels())
        self.page.frame("gather").click()
        self.assertEqual(self.page.text("#detail"), "gather: 55 samples, 15.5%.")
        self.page.find("h1").click()
        self.page.type("#from", "0.9")
        self.assertEqual(self.page.text("#detail"), "gather: 10 samples, 25.0%.")

    def test_an_empty_end_of_a_range_is_no_limit(self):
        self.open(capture(steady(5)))
        self.page.type("#from", "0.1")
        self.page.type("#to", "0.3")
        self.assertEqual(self.page.samples(), 2 + 3)
        self.page.type("#to", "")
        self.assertEqual(self.page.samples(), 2 + 3 + 4 + 5)
        self.page.type("#to", "0.1")
        self.assertEqual((self.page.samples(), self.page.value("#from")), (1, ""))

    def test_the_keys_of_the_flame_graph_keep_the_focus(self):
        self.open(two_kernels())
        width = self.page.frame("all samples").rect["width"]
        self.page.frame("all samples").click()
        self.assertRegex(self.page.press(Keys.ARROW_DOWN), "^reduce")
        self.assertRegex(self.page.press(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ENTER), "^gather")
        self.assertAlmostEqual(self.page.frame("gather").rect["width"], width, delta=2)
        self.page.press(Keys.ESCAPE)
        self.assertLess(self.page.frame("gather").rect["width"], width / 4)
        self.page.find("#kernels button[title=gather]").send_keys(Keys.ENTER)
        self.assertRegex(self.page.press(Keys.ENTER), "^kernel-")

    def test_escape_keeps_the_focus_where_it_is(self):
        self.open(two_kernels())
        self.page.frame("mix_step").click()
        for _ in range(3):
            self.assertRegex(self.page.press(Keys.ESCAPE), "^mix_step: 300")
        self.assertEqual(len(self.page.texts('.frame[aria-label^="gather"]')), 1)
        self.page.find("#search").send_keys("gather", Keys.ESCAPE)
        self.assertEqual((self.page.press(), self.page.samples()), ("search", 355))

    def test_an_hour_can_be_zoomed_down_to_a_slice_and_a_launch(self):
        lines = [*ONE_PROCESS, f"0 task 1 1 {A} reduce",
                 stalls(0, {MIX: 1}), "18000 mark solve", stalls(18000, {MIX: 2}, position=1),
                 "18000 timed 1 1 0 1000000 20000 1030000 20000", "18001 mark write",
                 stalls(18001, {MIX: 4}, position=2), stalls(35999, {MIX: 8}, position=3)]
        self.open(capture(lines))
        self.page.find("#time").send_keys("+" * 13)
        self.assertEqual((self.page.samples(), self.page.texts(".phases .box text")), (15, ["solve", "write"]))
        self.assertIn("In sight: 439 ms of 1 h.", self.page.text("#time-detail"))
        self.page.press(Keys.ARROW_RIGHT, Keys.ARROW_LEFT, Keys.ENTER)
        self.assertEqual(self.page.samples(), 6)
        self.page.follow(time="1800-1800.4")
        self.page.drag(".heat .ground", 0.3, 0.45)
        self.assertEqual((self.page.value("#from"), self.page.value("#to"), self.page.samples()), ("1800.1", "1800.2", 4))
        self.page.follow(zoom="1800.001-1800.0011")
        self.assertEqual(self.page.texts(".launches .box title"),
                         ["reduce: 20 µs from 1800.001 s", "reduce: 20 µs from 1800.00103 s"])
        self.page.find(".phases .box").click()
        self.assertEqual(self.page.samples(), 2)

    def test_it_has_a_dark_scheme_and_fits_800_pixels(self):
        self.addCleanup(self.page.use_width, 1200)
        self.page.use_width(800)
        self.open(recorded("job"))
        self.assertTrue(self.page.run("const root = document.documentElement; return root.scrollWidth <= root.clientWidth"))
        colors = set()
        for scheme in "dark", "light":
            self.page.use_scheme(scheme)
            colors.add(self.page.find("body").value_of_css_property("background-color"))
        self.assertEqual(len(colors), 2)
