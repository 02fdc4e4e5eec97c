// SPDX-License-Identifier: MIT
/* The controls of the GPU model, for shell tests in the guest. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control.h"

#define SPACES " \t\r\n"

static const char usage[] =
	"usage: gpuctl [-g INDEX|PLATFORM] COMMAND\n"
	"  reset | rate RECORDS_PER_S | burst RECORDS_PER_XECORE | table FILE|- | overflow\n"
	"  hide-resets | omit-signatures\n"
	"  produced | dropped | unread | enabled | period | sampled [PROCESS] | pace NS\n"
	"  oa-unit main|sag|scmi0|scmi1\n"
	"  duration NS\n"
	"  oa-rate COUNTER PER_TICK | oa-idle | oa-busy | oa-pause | oa-resume\n"
	"  oa-drop REPORTS | oa-overflow REPORTS | oa-produced | oa-enabled | oa-exponent\n"
	"  timestamp [TICKS] | wrap BITS MS | kind | xecores | index | address | node\n"
	"A line of a table has an IP and ten counts:\n"
	"  active tdr other control pipe send dist sbid sync inst_fetch";

/* Decimal, or hexadecimal after 0x. */
static uint64_t parse_number(const char *text, uint64_t max, const char *what)
{
	unsigned long long value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value > max)
		errx(2, "%s must be a number from 0 to %" PRIu64 ", not '%s'", what, max, text);
	return value;
}

static void parse_entry(char *line, size_t number, struct model_entry *entry)
{
	const char *field = strtok(line, SPACES);
	int i;

	entry->ip = parse_number(field, UINT64_MAX, "an IP");
	for (i = 0; (field = strtok(NULL, SPACES)) && i < MODEL_COUNTS; i++)
		entry->counts[i] = parse_number(field, UINT8_MAX, "a count");
	if (field || i < MODEL_COUNTS)
		errx(2, "entry %zu must have an IP and %d counts", number, MODEL_COUNTS);
}

static int load_table(unsigned int gpu, const char *path)
{
	static struct model_entry entries[MODEL_MAX_ENTRIES];
	FILE *file = strcmp(path, "-") ? fopen(path, "r") : stdin;
	size_t count = 0, room = 0;
	char *line = NULL;

	if (!file)
		err(1, "cannot open %s", path);
	while (getline(&line, &room, file) >= 0) {
		if (!line[strspn(line, SPACES)])
			continue;
		if (count == MODEL_MAX_ENTRIES)
			errx(2, "a table has at most %d entries", MODEL_MAX_ENTRIES);
		parse_entry(line, count + 1, &entries[count]);
		count++;
	}
	if (ferror(file))
		err(1, "cannot read %s", path);
	if (!count)
		errx(2, "the table is empty");
	free(line);
	fclose(file);
	return model_set_table(gpu, entries, count);
}

static int print_sampled(unsigned int gpu, uint32_t process)
{
	struct model_sampled *lines;
	size_t count, i;
	int ret = model_get_sampled(gpu, process, &lines, &count);

	if (ret)
		return ret;
	for (i = 0; i < count; i++)
		printf("%" PRIu32 " %" PRIu32 " %" PRIu32 " %" PRIu64 "\n", lines[i].kernel,
		       lines[i].start, lines[i].offset, lines[i].samples);
	free(lines);
	return 0;
}

static enum model_oa_unit parse_oa_unit(const char *text)
{
	static const char *const names[MODEL_OA_UNITS] = { "main", "sag", "scmi0", "scmi1" };
	enum model_oa_unit unit;

	for (unit = 0; unit < MODEL_OA_UNITS; unit++)
		if (!strcmp(text, names[unit]))
			return unit;
	errx(2, "%s", usage);
}

static int run_with_argument(unsigned int gpu, const char *command, const char *argument)
{
	if (!strcmp(command, "rate"))
		return model_set_rate(gpu, parse_number(argument, MODEL_MAX_RATE, "the rate"));
	if (!strcmp(command, "burst"))
		return model_burst(gpu, parse_number(argument, UINT32_MAX, "a burst"));
	if (!strcmp(command, "table"))
		return load_table(gpu, argument);
	if (!strcmp(command, "sampled"))
		return print_sampled(gpu, parse_number(argument, INT32_MAX, "a process"));
	if (!strcmp(command, "pace"))
		return model_set_pace(gpu, parse_number(argument, UINT32_MAX, "the pace"));
	if (!strcmp(command, "oa-unit"))
		return model_oa_choose_unit(gpu, parse_oa_unit(argument));
	if (!strcmp(command, "duration"))
		return model_set_duration(gpu, parse_number(argument, UINT32_MAX, "the duration"));
	if (!strcmp(command, "oa-drop"))
		return model_oa_drop(gpu, parse_number(argument, UINT32_MAX, "a loss"));
	if (!strcmp(command, "oa-overflow"))
		return model_oa_overflow(gpu, parse_number(argument, UINT32_MAX, "a loss"));
	if (!strcmp(command, "timestamp"))
		return model_set_timestamp(gpu, parse_number(argument, UINT64_MAX, "a timestamp"));
	errx(2, "%s", usage);
}

static int run_with_two_arguments(unsigned int gpu, const char *command, char *const *arguments)
{
	if (!strcmp(command, "oa-rate"))
		return model_oa_set_rate(gpu,
					 parse_number(arguments[0], MODEL_OA_COUNTERS - 1,
						      "the counter"),
					 parse_number(arguments[1], UINT32_MAX, "the rate"));
	if (!strcmp(command, "wrap"))
		return model_wrap_timestamp(gpu, parse_number(arguments[0], 63, "the width"),
					    parse_number(arguments[1], UINT32_MAX, "the time"));
	errx(2, "%s", usage);
}

static int get_index(unsigned int gpu, uint32_t *index)
{
	enum model_kind kind;

	*index = gpu;
	return model_get_kind(gpu, &kind);
}

/* Each has one of the three functions. */
static const struct reading {
	const char *command;
	int (*get_64)(unsigned int gpu, uint64_t *value);
	int (*get_32)(unsigned int gpu, uint32_t *value);
	int (*get_flag)(unsigned int gpu, bool *value);
} readings[] = {
	{ "produced", .get_64 = model_get_produced },
	{ "dropped", .get_64 = model_get_dropped },
	{ "unread", .get_32 = model_get_unread },
	{ "enabled", .get_flag = model_get_enabled },
	{ "period", .get_32 = model_get_period },
	{ "oa-produced", .get_64 = model_oa_get_produced },
	{ "oa-enabled", .get_flag = model_oa_get_enabled },
	{ "oa-exponent", .get_32 = model_oa_get_exponent },
	{ "timestamp", .get_64 = model_get_timestamp },
	{ "xecores", .get_32 = model_get_xecores },
	{ "index", .get_32 = get_index },
	{ .command = NULL },
};

static int print_number(unsigned int gpu, const char *command)
{
	const struct reading *reading = readings;
	uint64_t wide = 0;
	uint32_t narrow = 0;
	bool flag = false;
	int ret;

	while (reading->command && strcmp(reading->command, command) != 0)
		reading++;
	if (reading->get_64)
		ret = reading->get_64(gpu, &wide);
	else if (reading->get_32)
		ret = reading->get_32(gpu, &narrow);
	else if (reading->get_flag)
		ret = reading->get_flag(gpu, &flag);
	else
		errx(2, "%s", usage);
	if (!ret)
		printf("%" PRIu64 "\n", wide + narrow + flag);
	return ret;
}

static int print_kind(unsigned int gpu)
{
	enum model_kind kind;
	int ret = model_get_kind(gpu, &kind);

	if (!ret)
		puts(model_kind_name(kind));
	return ret;
}

static int print_name(unsigned int gpu, int (*get)(unsigned int gpu, char name[MODEL_NAME_BYTES]))
{
	char name[MODEL_NAME_BYTES];
	int ret = get(gpu, name);

	if (!ret)
		puts(name);
	return ret;
}

static int run(unsigned int gpu, const char *command)
{
	if (!strcmp(command, "reset"))
		return model_reset(gpu);
	if (!strcmp(command, "overflow"))
		return model_force_overflow(gpu);
	if (!strcmp(command, "hide-resets"))
		return model_hide_resets(gpu);
	if (!strcmp(command, "omit-signatures"))
		return model_omit_signatures(gpu);
	if (!strcmp(command, "oa-idle") || !strcmp(command, "oa-busy"))
		return model_oa_set_idle(gpu, !strcmp(command, "oa-idle"));
	if (!strcmp(command, "oa-pause") || !strcmp(command, "oa-resume"))
		return model_oa_set_paused(gpu, !strcmp(command, "oa-pause"));
	if (!strcmp(command, "sampled"))
		return print_sampled(gpu, MODEL_ALL_PROCESSES);
	if (!strcmp(command, "kind"))
		return print_kind(gpu);
	if (!strcmp(command, "address"))
		return print_name(gpu, model_get_address);
	if (!strcmp(command, "node"))
		return print_name(gpu, model_get_render_node);
	return print_number(gpu, command);
}

static const char *explain(int error)
{
	switch (error) {
	case ENODEV:
		return "there is no such GPU";
	case ENODATA:
		return "no stream of that kind is enabled";
	case EINVAL:
		return "a value is out of range";
	case ENOENT:
		return "no driver is bound";
	default:
		return strerror(error);
	}
}

static unsigned int parse_gpu(const char *text)
{
	unsigned int gpu;
	int ret;

	if (!isalpha((unsigned char)*text))
		return parse_number(text, MODEL_MAX_GPUS - 1, "the GPU");
	ret = model_find(text, &gpu);
	if (ret)
		errx(1, "%s: %s", text, explain(-ret));
	return gpu;
}

int main(int argc, char **argv)
{
	unsigned int gpu = 0;
	int ret;

	if (argc > 2 && !strcmp(argv[1], "-g")) {
		gpu = parse_gpu(argv[2]);
		argc -= 2;
		argv += 2;
	}
	if (argc == 2)
		ret = run(gpu, argv[1]);
	else if (argc == 3)
		ret = run_with_argument(gpu, argv[1], argv[2]);
	else if (argc == 4)
		ret = run_with_two_arguments(gpu, argv[1], argv + 2);
	else
		errx(2, "%s", usage);
	if (ret)
		errx(1, "%s on GPU %u: %s", argv[1], gpu, explain(-ret));
	return 0;
}
