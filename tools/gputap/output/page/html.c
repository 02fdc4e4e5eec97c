// SPDX-License-Identifier: MIT
/* One web page that needs no other file: its style, its data, D3, and the scripts that draw. */
#include "output/page/html.h"
#include "output/page/parts.h"
#include "page/text.h"
#include "util/alloc.h"

#define FILE_TEXT(name) ".incbin \"tools/gputap/page/" name "\"\n"
#define EMBED(name, texts) \
	__asm__(".pushsection .rodata\n" #name ":\n" texts ".byte 0\n.popsection")

/* clang-format off */
EMBED(page_frame, FILE_TEXT("frame.html"));
EMBED(page_style, FILE_TEXT("style.css"));
EMBED(page_d3, ".incbin \"" D3_FILE "\"\n");
/* The scripts share one scope. Each uses only those before it. */
EMBED(page_script,
      FILE_TEXT("format.js")
      FILE_TEXT("data.js")
      FILE_TEXT("view.js")
      FILE_TEXT("sums.js")
      FILE_TEXT("header.js")
      FILE_TEXT("filters.js")
      FILE_TEXT("lanes.js")
      FILE_TEXT("heat.js")
      FILE_TEXT("spans.js")
      FILE_TEXT("curves.js")
      FILE_TEXT("timeline.js")
      FILE_TEXT("kernels.js")
      FILE_TEXT("reasons.js")
      FILE_TEXT("flame.js")
      FILE_TEXT("source.js")
      FILE_TEXT("main.js"));
/* clang-format on */

/* Escapes each '<', which JSON has only within strings, so that no name can end the script element. */
static int print_data(const char *text, size_t bytes, void *context __attribute__((unused)))
{
	for (; bytes--; text++) {
		if (*text == '<')
			fputs("\\u003c", stdout);
		else
			putchar_unlocked(*text);
	}
	return 0;
}

void report_print_html(const struct report *report)
{
	struct page page = { .report = report, .data = xalloc(json_object()) };

	page_add_header(&page);
	page_add_tree(&page);
	page_add_timeline(&page);
	page_add_launches(&page);
	page_add_kernels(&page);
	page_add_sources(&page);

	printf("%s<style>%s</style>\n<script type=\"application/json\" id=\"data\">", page_frame,
	       page_style);
	json_dump_callback(page.data, print_data, NULL,
			   JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
	printf("</script>\n<script>%s</script>\n<script>\"use strict\";\n%s</script>\n", page_d3,
	       page_script);
	json_decref(page.data);
}
