/* SPDX-License-Identifier: MIT */
/* Runs each test in both modes, on idle tiles. The end of a test's process closes its streams. */
#ifndef SELFTESTS_TILES_FIXTURE_H
#define SELFTESTS_TILES_FIXTURE_H

#include "kselftest_harness.h"
#include "session.h"

FIXTURE(tiles)
{
	struct session session;
};

FIXTURE_VARIANT(tiles)
{
	uint32_t mode;
};

FIXTURE_VARIANT_ADD(tiles, ring){
	.mode = GPUTAP_MODE_RING,
};

FIXTURE_VARIANT_ADD(tiles, direct){
	.mode = GPUTAP_MODE_DIRECT,
};

FIXTURE_SETUP(tiles)
{
	pvc_idle();
	session_init(&self->session, variant->mode);
}

FIXTURE_TEARDOWN_PARENT(tiles)
{
	pvc_restore();
}

#endif
