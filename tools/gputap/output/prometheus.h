/* SPDX-License-Identifier: MIT */
/* Prometheus' text format. Documentation/monitoring.md lists the metrics. */
#ifndef GPUTAP_PROMETHEUS_H
#define GPUTAP_PROMETHEUS_H

#include <stdio.h>

#include "util/blocks.h"

void prometheus_print(FILE *file, const struct tap *taps, unsigned int tap_count,
		      const struct blocks *blocks);

#endif /* GPUTAP_PROMETHEUS_H */
