// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <sys/stat.h>

#include "reader.h"

unsigned char reader_data[CAPACITY * RECORD] __attribute__((aligned(16)));

void reader_find(struct reader *reader, unsigned int gpu, uint32_t mode)
{
	char address[MODEL_NAME_BYTES];

	*reader = (struct reader){
		.gpu = gpu,
		.opts = { .size = sizeof(reader->opts), .mode = mode, .ring_bytes = 1 },
	};
	/* Not from the model's controls, which only root may use. */
	snprintf(address, sizeof(address), "0000:00:%02x.0", MODEL_FIRST_SLOT + gpu);
	must(gputap_device_open(address, &reader->device));
	must(gputap_device_find_group(reader->device, GPUTAP_STALL_GROUP, GPUTAP_SAMPLING_TIME,
				      &reader->group));
}

void reader_init(struct reader *reader, unsigned int gpu, uint32_t mode)
{
	reader_find(reader, gpu, mode);
	must(gputap_device_activate(reader->device, 1, &reader->group));
}

int reader_open(struct reader *reader)
{
	int err = gputap_streamer_open(reader->device, reader->group, &reader->opts, &reader->s);

	if (!err) {
		reader->info = gputap_streamer_info(reader->s);
		reader->tally = (struct tally){};
	}
	return err;
}

int reader_close(struct reader *reader)
{
	struct gputap_streamer *s = reader->s;

	reader->s = NULL;
	return gputap_streamer_close(s);
}

void reader_end(struct reader *reader)
{
	must(reader_close(reader));
	gputap_device_close(reader->device);
}

static uint64_t flush(struct reader *reader)
{
	uint64_t position;

	must(gputap_streamer_flush(reader->s, &position));
	return position;
}

/* More than one flush is allowed here, so that only the tests of S30 depend on that rule. */
void reader_sample(struct reader *reader, uint32_t per_core)
{
	uint64_t kept;

	must(model_burst(reader->gpu, per_core));
	kept = unit_produced(reader->gpu) - unit_dropped(reader->gpu);
	must(eventually(flush(reader) == kept) ? 0 : -ETIMEDOUT);
}

int reader_read(struct reader *reader, uint32_t max_reports, size_t room)
{
	int ret;

	reader->bytes = room;
	ret = gputap_streamer_read_data(reader->s, max_reports, &reader->bytes, reader_data);
	tally_add(&reader->tally, reader->gpu, reader_data, reader->bytes);
	return ret;
}

int reader_drain(struct reader *reader)
{
	int total = 0, ret;

	while ((ret = reader_read(reader, UINT32_MAX, sizeof(reader_data))) > 0)
		total += ret;
	return ret ?: total;
}

bool reader_works(struct reader *reader)
{
	reader_sample(reader, 3);
	return reader_drain(reader) == 3 * CORES && !reader->tally.bad &&
	       reader->tally.gaps == reader->tally.skipped_at_first;
}

int reader_take(struct reader *reader, struct gputap_batch *copy)
{
	const struct gputap_batch *batch;
	int ret = gputap_streamer_acquire(reader->s, &batch);

	if (ret <= 0)
		return ret;
	*copy = *batch;
	tally_add(&reader->tally, reader->gpu, batch->data, batch->records * RECORD);
	must(gputap_streamer_release(reader->s));
	return ret;
}

void gpus_idle(void)
{
	must(model_set_rate(0, 0));
	must(model_set_rate(1, 0));
}

void gpus_restore(void)
{
	unsigned int gpu;

	for (gpu = 0; gpu < UNITS; gpu++) {
		must(unit_bind(gpu));
		must(model_reset(gpu));
		gpu_share_node(gpu, false);
		must(eventually(!unit_enabled(gpu)) ? 0 : -ETIMEDOUT);
	}
}

void gpu_reset(unsigned int gpu)
{
	char address[MODEL_NAME_BYTES], path[PATH_BYTES];

	must(model_get_address(gpu, address));
	snprintf(path, sizeof(path), "/sys/kernel/debug/dri/%s/gt0/force_reset_sync", address);
	must(write_text(path, "1"));
}

uint32_t gpu_period(unsigned int gpu)
{
	uint32_t cycles;

	must(model_get_period(gpu, &cycles));
	return cycles;
}

void gpu_share_node(unsigned int gpu, bool share)
{
	char node[MODEL_NAME_BYTES];

	must(model_get_render_node(gpu, node));
	must(or_errno(chmod(node, share ? 0666 : 0600)));
}

/* Since Linux 6.2, that is the folder's size. */
int open_fds(void)
{
	struct stat folder;

	must(or_errno(stat("/proc/self/fd", &folder)));
	return must(folder.st_size ? (int)folder.st_size : -ENOSYS);
}

uint64_t ring_total_bytes(void)
{
	struct gputap_module_info module = { .size = sizeof(module) };

	must(gputap_module_query(&module));
	return module.total_bytes;
}
