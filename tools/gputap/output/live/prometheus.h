/* SPDX-License-Identifier: MIT */
/* Prometheus' text format. Documentation/monitoring.md lists the metrics. */
#ifndef GPUTAP_PROMETHEUS_H
#define GPUTAP_PROMETHEUS_H

#include <stdio.h>

#include "output/live/interval-stats.h"

void prometheus_print(FILE *file, const struct gputap_recorder *recorder,
		      const struct stats_table *table);

#endif /* GPUTAP_PROMETHEUS_H */
