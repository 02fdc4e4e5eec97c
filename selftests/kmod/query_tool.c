// SPDX-License-Identifier: MIT
/* Prints what INFO and LIST say. */
#include <errno.h>
#include <fcntl.h>
#include <linux/gputap.h>
#include <stdio.h>
#include <sys/ioctl.h>

int main(void)
{
	int fd = open("/dev/gputap", O_RDWR), streams = 0;
	struct gputap_ioc_list list = {};
	struct gputap_ioc_info info;

	if (fd < 0 || ioctl(fd, GPUTAP_IOC_INFO, &info)) {
		perror("INFO");
		return 1;
	}
	for (; !ioctl(fd, GPUTAP_IOC_LIST, &list); list.pid_count = 0)
		streams++;
	if (errno != ENOENT) {
		perror("LIST");
		return 1;
	}
	printf("version %u features %u ring %llu total %llu used %llu streams %d\n", info.version,
	       info.features, info.max_ring_bytes >> 20, info.max_total_bytes >> 20,
	       info.total_bytes, streams);
	return 0;
}
