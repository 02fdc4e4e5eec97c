// SPDX-License-Identifier: MIT
/* The workload's end of the socket to gputap. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "workload.h"

struct workload_status status;
static int socket_fd;

void report_to(int fd)
{
	socket_fd = fd;
}

/* If gputap has gone, answer_request() finds that out. */
void report_status(void)
{
	send(socket_fd, &status, sizeof(status), MSG_NOSIGNAL);
}

bool answer_request(void)
{
	char request;
	const ssize_t bytes = recv(socket_fd, &request, sizeof(request), MSG_DONTWAIT);

	if (bytes > 0)
		report_status();
	return bytes > 0 || (bytes < 0 && errno == EAGAIN);
}

void fail(enum workload_problem problem)
{
	status.problem = problem;
	report_status();
	exit(EXIT_FAILURE);
}

void check(cl_int error, const char *call)
{
	if (error == CL_SUCCESS)
		return;
	status.error = error;
	snprintf(status.call, sizeof(status.call), "%s", call);
	fail(WORKLOAD_CALL_FAILED);
}
