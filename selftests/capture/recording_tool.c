// SPDX-License-Identifier: MIT
/*
 * Usage: recording_tool [KEY=VALUE]... >FILE
 *
 * Writes a recording as IGT's recorders do, with no help from the libraries: a sample each ms, and
 * a correlation each second. Before the sample of the number `lose_buffer` the counters jump; the
 * one of the number `lose_report` is left out.
 */
#include "keys.h"
#include "report.h"

#define FIRST_NS 5000000000ULL
#define SAMPLE 1
#define REPORT_LOST 2
#define BUFFER_LOST 3

static const struct gpu {
	const char *name;
	uint32_t pci_id;
	enum gputap_oa_format format;
	uint32_t xe_format;
	uint32_t i915_format;
	unsigned int cores;
	unsigned int eus;
	unsigned int slowdown; /* of the command streamer's clock */
	const char *uuid; /* of RenderBasic */
} gpus[] = {
	{ "tgl", 0x9a49, GPUTAP_OA_A32U40_A4U32_B8_C8, 4, 10, 6, 16, 1,
	  "0fc397c0-4833-492c-9ccd-4929d574d5b8" },
	{ "acm", 0x56a0, GPUTAP_OA_A24U40_A14U32_B8_C8, 6, 12, 32, 16, 2,
	  "47b237c5-ed48-465b-b869-0d7ef59a6982" },
	{ "lnl", 0x64a0, GPUTAP_OA_PEC64U64, 11, 0, 8, 8, 1,
	  "12f20772-0044-44ff-bcc0-d2bc252d140e" },
	{ "bmg", 0xe20b, GPUTAP_OA_PEC64U64, 11, 0, 20, 8, 1,
	  "f05e23fc-913d-4ab9-ba9a-43beb059a18c" },
	{},
};

static const struct gpu *gpu = gpus;
static uint32_t version_type;
static uint64_t first_ticks;

static void put_record(uint32_t type, const void *payload, size_t bytes)
{
	unsigned char header[8] = {};

	put_le(header, 4, type);
	put_le(header + 6, 2, sizeof(header) + bytes);
	fwrite(header, sizeof(header), 1, stdout);
	fwrite(payload, bytes, 1, stdout);
}

static void put_device(void)
{
	unsigned char device[336] = {};

	put_le(device, 8, TICK_HZ / (number("halved", "0") ? 2 : 1));
	put_le(device + 8, 4, text("pci", NULL) ? number("pci", "") : gpu->pci_id);
	put_le(device + 16, 4, 300000000);
	put_le(device + 20, 4, TICK_HZ * CLOCKS_PER_TICK);
	put_le(device + 32, 4, number("i915", "0") ? gpu->i915_format : gpu->xe_format);
	snprintf((char *)device + 36, 256, "%s", text("set", "RenderBasic"));
	snprintf((char *)device + 292, 40, "%s", text("uuid", gpu->uuid));
	put_record(version_type + 1, device, sizeof(device));
}

/* One slice. Its mask takes a byte, that of the cores four, and that of each core's EUs two. */
static void put_topology(void)
{
	const uint16_t head[] = { 0, 1, gpu->cores, gpu->eus, 1, 4, 5, 2 };
	unsigned char topology[88] = { [16] = 1 };
	size_t i;

	for (i = 0; i < 8; i++)
		put_le(topology + 2 * i, 2, head[i]);
	put_le(topology + 17, 4, (1ULL << gpu->cores) - 1);
	for (i = 0; i < gpu->cores; i++)
		put_le(topology + 21 + 2 * i, 2, (1u << gpu->eus) - 1);
	put_record(version_type + 2, topology, sizeof(topology));
}

static void put_correlation(uint64_t ms)
{
	unsigned char correlation[16];

	put_le(correlation, 8, FIRST_NS + ms * 1000000);
	put_le(correlation + 8, 8, (first_ticks + ms * TICKS_PER_MS) / gpu->slowdown);
	put_record(version_type + 3, correlation, sizeof(correlation));
}

static void put_samples(uint64_t count)
{
	uint64_t lose_buffer = number("lose_buffer", "-1"),
		 lose_report = number("lose_report", "-1");
	uint64_t copies = number("copies", "1"), step = number("idle", "0") ? 0 : TICKS_PER_MS;
	size_t bytes = gpu->format == GPUTAP_OA_PEC64U64 ? 576 : SHORT_REPORT_BYTES;
	unsigned char report[GPUTAP_OA_MAX_REPORT_BYTES] = {};
	uint64_t busy = 0, i, copy;

	for (i = 0; i < count; i++, busy += step) {
		if (i && i % 1000 == 0)
			put_correlation(i);
		if (i == lose_buffer) {
			put_record(BUFFER_LOST, "", 0);
			busy += 7654321;
		}
		if (i == lose_report) {
			put_record(REPORT_LOST, "", 0);
			continue;
		}
		fill_report(report, gpu->format, first_ticks + (i + 1) * TICKS_PER_MS, busy);
		for (copy = 0; copy < copies; copy++)
			put_record(SAMPLE, report, bytes);
	}
}

int main(int argc, char **argv)
{
	const unsigned char version[8] = { 1 };
	uint64_t samples;

	(void)argc;
	arguments = argv + 1;
	while (gpu->name && strcmp(gpu->name, text("gpu", "tgl")) != 0)
		gpu++;
	if (!gpu->name)
		return 2;
	version_type = number("i915", "0") ? 65536 : 4;
	first_ticks = number("ticks", "1000000");
	samples = number("samples", "11");

	put_record(version_type, version, sizeof(version));
	put_device();
	put_topology();
	put_correlation(0);
	put_samples(samples);
	put_correlation(samples + 1);
	return fclose(stdout) != 0;
}
