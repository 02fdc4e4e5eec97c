/* SPDX-License-Identifier: MIT */
/*
 * libgputap-capture: capture files. The conventions of gputap.h hold here too, and
 * gputap_last_error() has the messages. Each object belongs to one thread at a time.
 */
#ifndef GPUTAP_CAPTURE_LIBRARY_H
#define GPUTAP_CAPTURE_LIBRARY_H

#include <gputap.h>
#include <gputap/binary.h>
#include <gputap/breakdown.h>
#include <gputap/capture.h>
#include <gputap/convert.h>
#include <gputap/profile.h>
#include <gputap/recorder.h>

#endif /* GPUTAP_CAPTURE_LIBRARY_H */
