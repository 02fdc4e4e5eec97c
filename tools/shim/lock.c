// SPDX-License-Identifier: MIT
/* A lock that no signal handler or cancellation can interrupt, and that keeps errno. */
#include <errno.h>

#include "shim.h"

void shim_lock(struct shim_lock *lock)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };
	const int error = errno;
	sigset_t blocked, old;
	int cancel_state;
	size_t i;

	/* A handler may call exit(), whose handlers come back into the shim. */
	sigfillset(&blocked);
	for (i = 0; i < sizeof(faults) / sizeof(*faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &old);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

	pthread_mutex_lock(&lock->mutex);
	lock->signal_mask = old;
	lock->cancel_state = cancel_state;
	lock->error = error;
}

void shim_unlock(struct shim_lock *lock)
{
	const sigset_t signal_mask = lock->signal_mask;
	const int cancel_state = lock->cancel_state, error = lock->error;

	pthread_mutex_unlock(&lock->mutex);
	pthread_setcancelstate(cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &signal_mask, NULL);
	errno = error;
}
