// SPDX-License-Identifier: MIT
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "model.h"

const struct platform *platform;
unsigned int gpu_index;

static const char usage[] = "usage: gpu-model PLATFORM INDEX SOCKET [--idle] [--no-media]\n"
			    "       gpu-model --firmware";

static const struct platform *const platforms[] = {
	&lunar_lake, &panther_lake, &battlemage,    &nova_lake,
	&tiger_lake, &meteor_lake,  &ponte_vecchio,
};

static const struct platform *parse_platform(const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(platforms); i++)
		if (!strcmp(name, model_kind_name(platforms[i]->device_id)))
			return platforms[i];
	errx(2, "there is no platform '%s'", name);
}

static unsigned int parse_index(const char *text)
{
	char *end;
	unsigned long index = strtoul(text, &end, 10);

	if (end == text || *end || index >= MODEL_MAX_GPUS)
		errx(2, "the index must be 0 to %d, not '%s'", MODEL_MAX_GPUS - 1, text);
	return index;
}

int main(int argc, char **argv)
{
	static struct platform chosen;
	int i;

	if (argc == 2 && !strcmp(argv[1], "--firmware")) {
		firmware_print();
		return 0;
	}
	if (argc < 4)
		errx(2, "%s", usage);
	chosen = *parse_platform(argv[1]);
	for (i = 4; i < argc; i++) {
		if (!strcmp(argv[i], "--idle"))
			stall_set_default_rate(0);
		else if (!strcmp(argv[i], "--no-media"))
			chosen.media_version = 0;
		else
			errx(2, "%s", usage);
	}
	platform = &chosen;
	gpu_index = parse_index(argv[2]);

	/* A launcher that is killed before QEMU connects must leave no model behind. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	timestamp_init();
	stall_set_defaults();
	oa_set_defaults();
	vfio_user_serve(argv[3]);
	return 0;
}
