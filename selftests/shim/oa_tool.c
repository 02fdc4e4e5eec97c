// SPDX-License-Identifier: MIT
/*
 * Usage: oa_tool GPU EXPONENT STEP...
 *
 * A profiler that knows only the driver. It opens an OA stream, on xe for GPU 0 and on i915 for
 * GPU 1, and takes the steps in order:
 *
 *   period    print the ticks between the next reports, if ten of them agree
 *   loss      print the next sign of loss
 *   config    try to change the metric set
 *   silence   print whether nothing more comes
 *   fuzz      make seeded random calls, and fail at an answer that no driver gives
 *   anything else is run in a shell
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/guest.h"
#include "vm/oa_stream.h"

#define STREAM_CONFIG _IO('i', 2)
#define FUZZ_CALLS 3000
#define FUZZ_READS 20

static struct oa_stream stream = { .buffer_bytes = 16 * MIB };

static uint64_t next_timestamp(void)
{
	struct oa_sample sample;

	if (must(oa_next(&stream, &sample, WAIT_MS)) != OA_REPORT)
		errx(1, "a loss came in place of a report");
	return sample.timestamp.value;
}

static void print_period(void)
{
	uint64_t last = next_timestamp(), now;
	uint32_t period = 0;
	int i;

	for (i = 0; i < 10; i++, last = now) {
		now = next_timestamp();
		if (i && period != (uint32_t)(now - last))
			errx(1, "the periods differ");
		period = now - last;
	}
	printf("period %" PRIu32 "\n", period);
}

static void print_loss(void)
{
	struct oa_sample sample;
	int event;

	do
		event = must(oa_next(&stream, &sample, WAIT_MS));
	while (event == OA_REPORT);
	puts(event == OA_BUFFER_LOST ? "buffer lost" : "report lost");
}

static void print_silence(void)
{
	struct pollfd file = { .fd = stream.fd, .events = POLLIN };

	puts(poll(&file, 1, 0) ? "ready" : "silent");
}

static int call_at_random(unsigned int *seed)
{
	static char data[8192];
	void *address = rand_r(seed) % 8 ? data : NULL;

	/* The ioctls are ENABLE, DISABLE, CONFIG, STATUS, INFO and one unknown. The first two sleep. */
	if (!(rand_r(seed) % 200))
		return ioctl(stream.fd, _IO('i', rand_r(seed) % 4 ? 0 : 1), address);
	if (rand_r(seed) % 2)
		return ioctl(stream.fd, _IO('i', 2 + rand_r(seed) % 4), address);
	return (int)read(stream.fd, address, rand_r(seed) % sizeof(data));
}

static void fuzz(void)
{
	unsigned int seed = 1, reads = 0, calls;

	must(fcntl(stream.fd, F_SETFL, O_NONBLOCK));
	for (calls = 0; calls < FUZZ_CALLS || reads < FUZZ_READS; calls++) {
		const int ret = call_at_random(&seed);

		reads += ret > 0;
		if (ret < 0 && errno != EAGAIN && errno != EFAULT && errno != EINVAL &&
		    errno != EIO && errno != ENOSPC && errno != EOPNOTSUPP)
			err(1, "call %u", calls);
	}
}

int main(int argc, char **argv)
{
	int i;

	if (argc < 3)
		errx(2, "usage: oa_tool GPU EXPONENT STEP...");
	stream.gpu = strtoul(argv[1], NULL, 10);
	stream.kind = stream.gpu ? MODEL_TIGER_LAKE : MODEL_LUNAR_LAKE;
	stream.exponent = strtoul(argv[2], NULL, 10);
	errno = -oa_open(&stream);
	if (errno)
		err(1, "open");

	setlinebuf(stdout);
	for (i = 3; i < argc; i++) {
		if (!strcmp(argv[i], "period"))
			print_period();
		else if (!strcmp(argv[i], "loss"))
			print_loss();
		else if (!strcmp(argv[i], "silence"))
			print_silence();
		else if (!strcmp(argv[i], "fuzz"))
			fuzz();
		else if (!strcmp(argv[i], "config"))
			puts(ioctl(stream.fd, STREAM_CONFIG, NULL) < 0 ? strerror(errno) :
									 "changed");
		else if (system(argv[i])) /* NOLINT(cert-env33-c) */
			errx(1, "'%s' failed", argv[i]);
	}
	return 0;
}
