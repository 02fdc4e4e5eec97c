// SPDX-License-Identifier: MIT
/* What gputap record tells of its streams. */
#include "record-gpu.h"

static bool period_differs(const struct cli_period *asked, const struct gputap_stream_info *stream)
{
	if (asked->cycles)
		return asked->cycles != stream->period_cycles;
	return asked->ns && asked->ns != probe_period_ns(stream->period_cycles, stream->clock_hz);
}

static void note_settings(const struct gpu *gpu, bool joined, const char *period)
{
	const struct record_options *options = gpu->recording->options;
	const struct gputap_stream_info *stream = &gpu->stream;
	const char *address = gpu->address.text;

	if (period_differs(&options->period, stream))
		cli_notice("%s: the period is %s, %s", address, period,
			   joined ? "that of the running stream" :
				    "the nearest that the hardware offers");
	if (!options->ring_bytes || options->ring_bytes == stream->ring_bytes)
		return;
	if (stream->mode == GPUTAP_MODE_DIRECT)
		cli_notice("%s: --ring-size has no effect in direct mode", address);
	else
		cli_notice("%s: the ring has %s, %s", address, cli_size(stream->ring_bytes).text,
			   joined ? "as the running stream made it" : "the next size possible");
}

void gpu_announce(const struct gpu *gpu)
{
	bool joined = gputap_streamer_info(gpu->probe.streamer)->joined;
	char *period = probe_period_text(gpu->stream.period_cycles, gpu->stream.clock_hz);
	static bool explained;

	if (gpu->stream.mode == GPUTAP_MODE_DIRECT && !gpu->recording->options->direct &&
	    !explained) {
		char *why = probe_why_direct();

		cli_notice("direct mode has one reader, and loses records in a pause: %s", why);
		free(why);
		explained = true;
	}
	cli_notice("%s %s in %s mode, every %s", joined ? "joined the stream of" : "recording",
		   gpu->address.text, probe_mode_name(gpu->stream.mode), period);
	note_settings(gpu, joined, period);
	free(period);
}

static struct gpu_totals sum_totals(const struct gpu *gpus, uint32_t count)
{
	struct gpu_totals sum = {};
	uint32_t i;

	for (i = 0; i < count; i++) {
		struct gpu_totals totals = gpu_totals(&gpus[i]);

		sum.records += totals.records;
		sum.lost_records += totals.lost_records;
		sum.overflows += totals.overflows;
	}
	return sum;
}

void print_progress(const struct gpu *gpus, uint32_t count, uint64_t elapsed_ns)
{
	struct gpu_totals sum = sum_totals(gpus, count);
	char *line = cli_format("%7.1f s  %s records  %s lost  %s overflows  %s",
				(double)elapsed_ns / NSEC_PER_SEC, cli_count(sum.records).text,
				cli_count(sum.lost_records).text, cli_count(sum.overflows).text,
				cli_size(gpus->recording->io.written).text);

	cli_progress(line);
	free(line);
}

static void warn_of_loss(const struct gpu *gpu, const struct gpu_totals *totals)
{
	const char *cure = "try a longer --period";

	if (totals->lost_records)
		cli_warning(
			"%s: %s records were lost, overwritten before the recorder came to them; ask for a ring larger than %s with --ring-size, or a longer --period",
			gpu->address.text, cli_count(totals->lost_records).text,
			cli_size(gpu->stream.ring_bytes).text);
	if (gpu->stream.mode == GPUTAP_MODE_DIRECT)
		cure = "record through gputap.ko, which rides out pauses, or try a longer --period";
	if (totals->overflows)
		cli_warning("%s: %s hardware overflow%s dropped an unknown number of records; %s",
			    gpu->address.text, cli_count(totals->overflows).text,
			    totals->overflows == 1 ? "" : "s", cure);
}

/* Give the doctor's diagnosis of a GPU that gave nothing. */
static void explain_silence(const struct gpu *gpu, void (*say)(const char *format, ...))
{
	struct gputap_stream_info stream;
	struct probe probe;

	if (probe_try(&probe, &gpu->address, &stream))
		say("%s gave no samples: %s", gpu->address.text, probe.problem);
	else if (gpu->gaps)
		say("%s gave no samples: it was idle, or in a gap", gpu->address.text);
	else
		say("%s gave no samples: sampling works, so the GPU was idle; check that the program runs its kernels on this GPU, and while it is recorded",
		    gpu->address.text);
	probe_close(&probe);
}

void print_summary(const struct gpu *gpus, uint32_t count, uint64_t elapsed_ns)
{
	const struct io *io = &gpus->recording->io;
	struct gpu_totals sum = sum_totals(gpus, count);
	uint32_t i;

	for (i = 0; i < count; i++) {
		struct gpu_totals totals = gpu_totals(&gpus[i]);

		warn_of_loss(&gpus[i], &totals);
		if (elapsed_ns && !totals.records && !totals.lost_records && !totals.overflows)
			explain_silence(&gpus[i], sum.records ? cli_notice : cli_warning);
	}
	if (!elapsed_ns)
		cli_warning("no samples: the recording ended before its --delay was over");
	cli_notice("wrote %s records (%s lost) from %u GPU%s in %s to %s (%s)",
		   cli_count(sum.records).text, cli_count(sum.lost_records).text, count,
		   count == 1 ? "" : "s", cli_time(elapsed_ns).text, io->output->name,
		   cli_size(io->written).text);
}
