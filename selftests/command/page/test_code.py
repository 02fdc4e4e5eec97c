# SPDX-License-Identifier: MIT
"""The source, and the names of many kernels."""
import functools
import re

from common import *

HOT_LINE = 2800


@functools.cache
def page_of_200_kernels():
    """Their names differ only in the middle. Each has as many samples as its number."""
    binary = assembled("".join(
        f'.section .text.a_rather_long_common_start_of_a_name_{i:03}_and_an_equally_long_end_of_it, "ax"\n'
        f".balign 16\n.skip 16, {i}\n" for i in range(1, 201)))
    path = capture([f"0 load {binary}", stalls(0, {ip: i + 1 for i, ip in enumerate(first_ips(binary))})])
    return run("gputap", "report", "--format=html", path)


class Code(PageTest):
    def test_dots_in_a_path_do_not_lead_out_of_the_source_folder(self):
        for folder, text in ("o", "outside"), ("tree/o", "inside"):
            Path(folder).mkdir(parents=True)
            Path(folder, "mix.h").write_text(f"{text}\n" * 20)
        self.open("--source-dir=tree", imported({MIX: 1}, "--binary", renamed(("/src", "../o"))))
        self.assertEqual(set(self.page.texts("#source .code")), {"inside"})

    def test_the_source_opens_at_the_hottest_line_and_has_every_line(self):
        lines = range(7, 7 * 501, 7)
        Path("long.cl").write_text("".join(f"line {line}\n" for line in range(1, 4000)))
        binary = assembled('.file 1 "long.cl"\n.section .text.long, "ax"\n.balign 16\n.type long, @function\nlong:' +
                           "".join(f".loc 1 {line}\nnop\n.skip 15\n" for line in lines) + ".size long, . - long\n")
        first, = first_ips(binary)
        path = imported({first + 2 * i: 200 if line == HOT_LINE else 1 for i, line in enumerate(lines)},
                        "--binary", binary)
        self.open(path)
        self.assertTrue(self.page.run(
            "const row = [...document.querySelectorAll('#source tr')].find(row => row.cells[2].textContent == arguments[0]);"
            "const { left, top } = row.getBoundingClientRect();"
            "return row.contains(document.elementFromPoint(left + 5, top + 5))", HOT_LINE), "it is out of sight")

        shown = self.page.run("""const box = document.getElementById('listing'), shown = {};
            for (let top = 0; top < box.scrollHeight; top += 2000) {
              box.scrollTop = top;
              box.dispatchEvent(new Event('scroll'));
              for (const { cells } of box.querySelectorAll('tr'))
                if (cells[0].textContent) shown[cells[2].textContent] = [cells[0].textContent, cells[3].textContent];
            }
            return shown""")
        table = run("gputap", "report", "--by=line", "--rows=all", path).decode()
        self.assertEqual(len(shown), len(lines))
        self.assertEqual(shown, {line: [share, f"line {line}"]
                                 for share, line in re.findall(r"(\S+%) .* long\.cl:(\d+)", table)})

    def test_a_line_that_two_kernels_share_has_the_share_of_each_row_in_the_table(self):
        # 6.25% is a tie in rounding.
        path = capture([f"0 load {PAIR}", stalls(0, {MIX: 15, GATHER: 1})])
        table = run("gputap", "report", "--by=line", path).decode()
        shares = {kernel: share for share, kernel in re.findall(r"(\S+%) .* mix\.h:8 in (\w+)", table)}
        self.open("--source-dir", ZEBINS, path)
        self.assertEqual(self.page.texts("#source .share:not(:empty)"), [shares["reduce"]])
        self.assertIn("native_sqrt", self.page.text("#source"))
        self.page.find("#kernels button[title=gather]").click()
        self.assertEqual(self.page.texts("#source .share:not(:empty)"), [shares["gather"]])

    def heat_labels(self):
        texts = self.page.run("return [...document.querySelectorAll('#time text')].map(text => text.firstChild?.data)")
        return [text for text in texts if text and text.startswith("a_")]

    def test_200_kernels_are_told_apart(self):
        self.page.open(save(".html", page_of_200_kernels()))
        labels = self.heat_labels()
        self.assertEqual((len(labels), len(set(labels))), (9, 9), labels)
        table = self.kernel_table()
        self.assertEqual((len(table), table["190 other kernels"]["Samples"]), (11, f"{sum(range(191)):,}"))
        self.page.find("#all-kernels").click()
        self.assertEqual(len(self.kernel_table()), 200)

    def test_the_narrow_frames_of_200_kernels_are_summed_and_can_be_opened(self):
        def second_level():
            return [label.split(": ") for label in self.page.texts(".frame", "aria-label")
                    if re.match(r"a_rather|\d+ others", label)]

        self.page.open(save(".html", page_of_200_kernels()))
        frames = second_level()
        self.assertEqual(sum(number(count) for _, count in frames), sum(range(201)))
        self.page.frame(frames[-1][0]).click()
        self.assertEqual(second_level()[0], frames[-1])
        self.assertEqual(number(second_level()[1][1]), number(frames[-1][0]))
        self.assertEqual(self.page.text("#reasons-of"), f"of {frames[-1][0]}")
        self.assertEqual(sum(number(row[0][1]) for row in self.page.table("#reasons")), number(frames[-1][1]))

    def test_the_heat_map_follows_the_search(self):
        self.page.open(save(".html", page_of_200_kernels()))
        self.page.type("#search", "_007_")
        self.assertEqual(len(self.heat_labels()), 1)
        self.assertRegex(self.lanes("heat")[0], "_007_.*: 7 samples")

        self.open(capture([f"0 load {PAIR}", stalls(0, {MIX: 15, IPS["reduce", "pair.cl:24"]: 4})]))
        self.page.type("#search", "MIX_step")
        self.assertEqual(self.lanes("heat"), ["reduce: 15 samples"])
