// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "control.h"

#define DEVICE_PATH "/sys/bus/pci/devices/" ADDRESS
#define ADDRESS "0000:00:%02x.0"
#define PATH_BYTES 96

/* Returns the GPU's configuration space, locked, since the index register is shared. */
static int open_config(unsigned int gpu)
{
	char path[PATH_BYTES];
	int fd, ret;

	if (gpu >= MODEL_MAX_GPUS)
		return -ENODEV;
	snprintf(path, sizeof(path), DEVICE_PATH "/config", MODEL_FIRST_SLOT + gpu);
	fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? -ENODEV : -errno;
	while (flock(fd, LOCK_EX)) {
		if (errno == EINTR)
			continue;
		ret = -errno;
		close(fd);
		return ret;
	}
	return fd;
}

static int word_result(ssize_t bytes)
{
	if (bytes < 0)
		return -errno;
	return bytes == sizeof(uint32_t) ? 0 : -EIO;
}

static int write_word(int fd, off_t offset, uint32_t word)
{
	return word_result(pwrite(fd, &word, sizeof(word), offset));
}

static int put(int fd, enum model_control control, uint32_t value)
{
	return write_word(fd, MODEL_CONFIG_INDEX, control) ?:
							     write_word(fd, MODEL_CONFIG_DATA, value);
}

static int get(int fd, enum model_control control, uint32_t *value)
{
	return write_word(fd, MODEL_CONFIG_INDEX, control) ?:
		       word_result(pread(fd, value, sizeof(*value), MODEL_CONFIG_DATA));
}

static int set_control(unsigned int gpu, enum model_control control, uint32_t value)
{
	int fd = open_config(gpu), ret;

	if (fd < 0)
		return fd;
	ret = put(fd, control, value);
	close(fd);
	return ret;
}

static int set_wide_control(unsigned int gpu, enum model_control control, uint32_t low,
			    uint32_t high)
{
	int fd = open_config(gpu), ret;

	if (fd < 0)
		return fd;
	ret = put(fd, MODEL_CTL_HIGH, high);
	if (!ret)
		ret = put(fd, control, low);
	close(fd);
	return ret;
}

/* Reads the latched high half too, if high is not NULL. */
static int get_control(unsigned int gpu, enum model_control control, uint32_t *low, uint32_t *high)
{
	int fd = open_config(gpu), ret;

	if (fd < 0)
		return fd;
	ret = get(fd, control, low);
	if (!ret && high)
		ret = get(fd, MODEL_CTL_HIGH, high);
	close(fd);
	return ret;
}

static int get_total(unsigned int gpu, enum model_control control, uint64_t *total)
{
	uint32_t low = 0, high = 0;
	int ret = get_control(gpu, control, &low, &high);

	*total = (uint64_t)high << 32 | low;
	return ret;
}

static int get_flag(unsigned int gpu, enum model_control control, bool *flag)
{
	uint32_t value = 0;
	int ret = get_control(gpu, control, &value, NULL);

	*flag = value;
	return ret;
}

static int set_while(unsigned int gpu, enum model_control condition, enum model_control control,
		     uint32_t value)
{
	bool enabled;
	int ret = get_flag(gpu, condition, &enabled);

	if (ret)
		return ret;
	return enabled ? set_control(gpu, control, value) : -ENODATA;
}

int model_reset(unsigned int gpu)
{
	return set_control(gpu, MODEL_CTL_RESET, 0);
}

int model_set_rate(unsigned int gpu, uint32_t records_per_s)
{
	if (records_per_s > MODEL_MAX_RATE)
		return -EINVAL;
	return set_control(gpu, MODEL_CTL_RATE, records_per_s);
}

static int send_table(int fd, const void *table, size_t bytes)
{
	uint32_t word;
	size_t done;
	int ret;

	ret = put(fd, MODEL_CTL_TABLE_BEGIN, 0);
	if (!ret)
		ret = write_word(fd, MODEL_CONFIG_INDEX, MODEL_CTL_TABLE_DATA);
	for (done = 0; !ret && done < bytes; done += sizeof(word)) {
		memcpy(&word, (const char *)table + done, sizeof(word));
		ret = write_word(fd, MODEL_CONFIG_DATA, word);
	}
	return ret ?: put(fd, MODEL_CTL_TABLE_COMMIT, 0);
}

int model_set_table(unsigned int gpu, const struct model_entry *entries, size_t count)
{
	enum model_kind kind;
	size_t i;
	int fd, ret;

	if (!count || count > MODEL_MAX_ENTRIES)
		return -EINVAL;
	ret = model_get_kind(gpu, &kind);
	if (ret)
		return ret;
	for (i = 0; i < count; i++)
		if (entries[i].ip >> (kind == MODEL_NOVA_LAKE ? MODEL_XE3P_IP_BITS : MODEL_IP_BITS))
			return -EINVAL;
	fd = open_config(gpu);
	if (fd < 0)
		return fd;
	ret = send_table(fd, entries, count * sizeof(*entries));
	close(fd);
	return ret;
}

int model_burst(unsigned int gpu, uint32_t records_per_xecore)
{
	return set_while(gpu, MODEL_CTL_ENABLED, MODEL_CTL_BURST, records_per_xecore);
}

int model_force_overflow(unsigned int gpu)
{
	return set_while(gpu, MODEL_CTL_ENABLED, MODEL_CTL_OVERFLOW, 0);
}

int model_hide_resets(unsigned int gpu)
{
	return set_control(gpu, MODEL_CTL_HIDE_RESETS, 0);
}

int model_omit_signatures(unsigned int gpu)
{
	return set_control(gpu, MODEL_CTL_OMIT_SIGNATURES, 0);
}

int model_get_produced(unsigned int gpu, uint64_t *records)
{
	return get_total(gpu, MODEL_CTL_PRODUCED, records);
}

int model_get_dropped(unsigned int gpu, uint64_t *records)
{
	return get_total(gpu, MODEL_CTL_DROPPED, records);
}

struct ledger_reader {
	int fd;
	int error; /* the first one; all numbers after it are 0 */
	uint8_t word[sizeof(uint32_t)];
	size_t bytes_read;
	struct model_sampled *lines;
	size_t count;
};

static uint64_t read_number(struct ledger_reader *reader)
{
	unsigned int shift, byte = MODEL_LEDGER_MORE;
	uint64_t number = 0;
	size_t index;

	for (shift = 0; byte & MODEL_LEDGER_MORE; shift += MODEL_LEDGER_BITS) {
		index = reader->bytes_read++ % sizeof(reader->word);
		if (shift >= 64)
			reader->error = -EIO;
		if (!index && !reader->error)
			reader->error = word_result(pread(reader->fd, reader->word,
							  sizeof(reader->word), MODEL_CONFIG_DATA));
		if (reader->error)
			return 0;
		byte = reader->word[index];
		number |= (uint64_t)(byte % MODEL_LEDGER_MORE) << shift;
	}
	return number;
}

static void read_kernel(struct ledger_reader *reader, uint32_t kernel)
{
	struct model_sampled line = { .kernel = kernel }, *lines;
	uint64_t instructions;

	line.start = read_number(reader);
	instructions = read_number(reader);
	if (reader->error)
		return;
	lines = reallocarray(reader->lines, reader->count + instructions, sizeof(*lines));
	if (!lines) {
		reader->error = -ENOMEM;
		return;
	}
	reader->lines = lines;
	while (instructions--) {
		line.offset += read_number(reader);
		line.samples = read_number(reader);
		if (line.samples)
			lines[reader->count++] = line;
	}
}

int model_set_pace(unsigned int gpu, uint32_t ns)
{
	return set_control(gpu, MODEL_CTL_PACE, ns);
}

int model_set_duration(unsigned int gpu, uint32_t ns)
{
	return set_control(gpu, MODEL_CTL_DURATION, ns);
}

int model_get_sampled(unsigned int gpu, uint32_t process, struct model_sampled **lines,
		      size_t *count)
{
	struct ledger_reader reader = { .fd = open_config(gpu) };
	uint64_t kernels, i;

	if (reader.fd < 0)
		return reader.fd;
	reader.error = put(reader.fd, MODEL_CTL_LEDGER, process);
	kernels = read_number(&reader);
	for (i = 0; i < kernels && !reader.error; i++)
		read_kernel(&reader, i);
	close(reader.fd);
	if (reader.error) {
		free(reader.lines);
		return reader.error;
	}
	*lines = reader.lines;
	*count = reader.count;
	return 0;
}

int model_get_enabled(unsigned int gpu, bool *enabled)
{
	return get_flag(gpu, MODEL_CTL_ENABLED, enabled);
}

int model_get_unread(unsigned int gpu, uint32_t *records)
{
	return get_control(gpu, MODEL_CTL_UNREAD, records, NULL);
}

int model_get_period(unsigned int gpu, uint32_t *cycles)
{
	return get_control(gpu, MODEL_CTL_PERIOD, cycles, NULL);
}

int model_oa_choose_unit(unsigned int gpu, enum model_oa_unit unit)
{
	return unit < MODEL_OA_UNITS ? set_control(gpu, MODEL_CTL_OA_UNIT, unit) : -EINVAL;
}

int model_oa_set_rate(unsigned int gpu, uint32_t counter, uint32_t per_tick)
{
	if (counter >= MODEL_OA_COUNTERS)
		return -EINVAL;
	return set_wide_control(gpu, MODEL_CTL_OA_RATE, per_tick, counter);
}

int model_oa_set_idle(unsigned int gpu, bool idle)
{
	return set_control(gpu, MODEL_CTL_OA_IDLE, idle);
}

int model_oa_set_paused(unsigned int gpu, bool paused)
{
	return set_control(gpu, MODEL_CTL_OA_PAUSED, paused);
}

int model_oa_drop(unsigned int gpu, uint32_t reports)
{
	if (!reports)
		return -EINVAL;
	return set_while(gpu, MODEL_CTL_OA_ENABLED, MODEL_CTL_OA_DROP, reports);
}

int model_oa_overflow(unsigned int gpu, uint32_t reports)
{
	if (!reports)
		return -EINVAL;
	return set_while(gpu, MODEL_CTL_OA_ENABLED, MODEL_CTL_OA_OVERFLOW, reports);
}

int model_oa_get_produced(unsigned int gpu, uint64_t *reports)
{
	return get_total(gpu, MODEL_CTL_OA_PRODUCED, reports);
}

int model_oa_get_enabled(unsigned int gpu, bool *enabled)
{
	return get_flag(gpu, MODEL_CTL_OA_ENABLED, enabled);
}

int model_oa_get_exponent(unsigned int gpu, uint32_t *exponent)
{
	return get_control(gpu, MODEL_CTL_OA_EXPONENT, exponent, NULL);
}

int model_get_timestamp(unsigned int gpu, uint64_t *ticks)
{
	return get_total(gpu, MODEL_CTL_TIMESTAMP, ticks);
}

int model_set_timestamp(unsigned int gpu, uint64_t ticks)
{
	return set_wide_control(gpu, MODEL_CTL_TIMESTAMP, ticks, ticks >> 32);
}

int model_wrap_timestamp(unsigned int gpu, unsigned int bits, uint32_t ms)
{
	uint64_t lead = (uint64_t)ms * (MODEL_TIMESTAMP_HZ / 1000);

	if (bits < 32 || bits > 63 || lead > 1ULL << bits)
		return -EINVAL;
	return model_set_timestamp(gpu, (1ULL << bits) - lead);
}

int model_get_kind(unsigned int gpu, enum model_kind *kind)
{
	uint32_t value = 0;
	int ret = get_control(gpu, MODEL_CTL_KIND, &value, NULL);

	*kind = value;
	return ret;
}

int model_get_xecores(unsigned int gpu, uint32_t *xecores)
{
	return get_control(gpu, MODEL_CTL_XECORES, xecores, NULL);
}

int model_find(const char *platform, unsigned int *gpu)
{
	enum model_kind kind;
	int ret;

	for (*gpu = 0;; (*gpu)++) {
		ret = model_get_kind(*gpu, &kind);
		if (ret || !strcmp(model_kind_name(kind), platform))
			return ret;
	}
}

static bool is_present(unsigned int gpu)
{
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), DEVICE_PATH, MODEL_FIRST_SLOT + gpu);
	return gpu < MODEL_MAX_GPUS && !access(path, F_OK);
}

int model_get_address(unsigned int gpu, char address[MODEL_NAME_BYTES])
{
	if (!is_present(gpu))
		return -ENODEV;
	snprintf(address, MODEL_NAME_BYTES, ADDRESS, MODEL_FIRST_SLOT + gpu);
	return 0;
}

int model_get_render_node(unsigned int gpu, char path[MODEL_NAME_BYTES])
{
	char pattern[PATH_BYTES];
	glob_t nodes;

	if (!is_present(gpu))
		return -ENODEV;
	snprintf(pattern, sizeof(pattern), DEVICE_PATH "/drm/renderD*", MODEL_FIRST_SLOT + gpu);
	if (glob(pattern, 0, NULL, &nodes))
		return -ENOENT;
	snprintf(path, MODEL_NAME_BYTES, "/dev/dri/%s", basename(nodes.gl_pathv[0]));
	globfree(&nodes);
	return 0;
}
