// SPDX-License-Identifier: MIT
/*
 * Prints what a counter does in each of three seconds.
 * Usage: counter DEVICE NAME, for example: counter card0 rcs0-busy
 */
#include <err.h>
#include <errno.h>
#include <gputap.h>
#include <stdio.h>
#include <unistd.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static void print_reading(const struct gputap_counter_info *info,
			  const struct gputap_reading *reading)
{
	double value;
	int result;

	result = gputap_reading_convert(reading, info->conversion, info->scale, &value);
	if (result == -ENODATA) {
		printf("%s: not counted\n", info->name);
		return;
	}
	check(result);
	printf("%s: %g %s\n", info->name, value, info->unit);
}

int main(int argc, char **argv)
{
	struct gputap_counter *counter;
	struct gputap_reading reading;
	struct gputap_device *device;
	int second;

	if (argc != 3)
		errx(2, "usage: counter DEVICE NAME");
	check(gputap_device_open(argv[1], &device));
	check(gputap_counter_create(device, argv[2], &counter));
	check(gputap_counter_start(counter));

	for (second = 0; second < 3; second++) {
		sleep(1);
		/* Each read gives what was counted since the read before. */
		check(gputap_counter_read(counter, &reading));
		print_reading(gputap_counter_info(counter), &reading);
	}

	gputap_counter_destroy(counter);
	gputap_device_close(device);
	return 0;
}
