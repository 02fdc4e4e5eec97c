// SPDX-License-Identifier: MIT
#include <err.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "model.h"

const struct platform *platform = &lunar_lake;
unsigned int gpu_index;

static const char usage[] = "usage: gpu-model INDEX SOCKET [--tigerlake | --idle]\n"
			    "       gpu-model standin SOCKET\n"
			    "       gpu-model --firmware";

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
	if (argc == 2 && !strcmp(argv[1], "--firmware")) {
		firmware_print();
		return 0;
	}
	if (argc == 4 && !strcmp(argv[3], "--tigerlake"))
		platform = &tiger_lake;
	else if (argc == 4 && !strcmp(argv[3], "--idle"))
		stall_set_default_rate(0);
	else if (argc != 3)
		errx(2, "%s", usage);
	if (!strcmp(argv[1], "standin"))
		platform = &ponte_vecchio;
	else
		gpu_index = parse_index(argv[1]);

	/* A launcher that is killed before QEMU connects must leave no model behind. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	timestamp_init();
	stall_set_defaults();
	oa_set_defaults();
	vfio_user_serve(argv[2]);
	return 0;
}
