/* SPDX-License-Identifier: MIT */
/* The OA source: metric sets, the groups made of them, and the XML that they come from. */
#ifndef GPUTAP_METRIC_OA_H
#define GPUTAP_METRIC_OA_H

#include <string.h>

#include "base/util.h"
#include "base/vector.h"
#include "decode/equation.h"
#include "metric/model.h"
#include "metric/xml.h"

#define OA_SAMPLING (GPUTAP_SAMPLING_TIME | GPUTAP_SAMPLING_EVENT)
#define OA_MAX_PERIODS 32

/* Documentation/metrics.md states these. */
#define OA_MAX_SETS 8192
#define OA_MAX_COUNTERS 1024
#define OA_MAX_NAME_BYTES 255

/* What a GPU's metric sets are like. */
struct oa_platform {
	const char *name; /* they are in oa-NAME.xml; NULL if no file is known */
	enum gputap_oa_format format; /* of its main unit */
};

/* The attributes of a counter that are kept. */
enum oa_text {
	OA_TEXT_NAME,
	OA_TEXT_DESCRIPTION,
	OA_TEXT_COMPONENT,
	OA_TEXT_UNIT,
	OA_TEXT_TYPE,
	OA_TEXT_VALUE_TYPE,
	OA_TEXT_EQUATION,
	OA_TEXT_MAX,
	OA_TEXT_AVAILABILITY,
	OA_TEXTS,
};

extern const char *const oa_text_attributes[OA_TEXTS];

struct oa_counter {
	struct gputap_metric metric;
	struct oa_set *set;
	char *text[OA_TEXTS]; /* NULL where the file has none */
	unsigned long line;
	struct equation value, max;
	bool uses_unknown_variable; /* one whose value is not known, so it is not offered */
	bool needs_registers; /* it reads more than the time and the clock */
};

/* An OA group: the predefined one of a metric set, or one that the user has put together. */
struct oa_group {
	struct gputap_group group;
	struct gputap_oa_info oa;
	struct vector user_metrics; /* holds group.metrics, for a user group */
	struct oa_set *set; /* whose register configuration it needs */
	struct oa_group *next; /* in the source's list of user groups */
	bool owns_source; /* gputap_group_restore() made the source for this group alone */
};

struct oa_set {
	struct oa_group predefined;
	struct oa_config config;
	uint8_t uuid[16];
	char *name, *description;
	struct vector counters; /* struct oa_counter, the unavailable ones too */
	uint32_t *order; /* their indexes, each after those of the counters that it refers to */
	int status; /* 0, or why it cannot be used */
	char *problem;
};

struct oa_source {
	struct gputap_source source;
	struct oa_caps caps;
	struct oa_platform platform;
	uint64_t periods[OA_MAX_PERIODS];
	char problem[GPUTAP_MESSAGE_BYTES];
	char *path;
	pthread_mutex_t own_lock; /* for a source with no device */

	/* Under source.lock. */
	struct vector sets; /* a pointer for each set of the file; NULL where it is not loaded */
	bool complete; /* all are loaded, and source.groups is filled in */
	const char **faults; /* a message for each set that is faulty */
	uint32_t fault_count;
	char *damage; /* why the file could not be read to its end */
	int damage_status;
	struct oa_group *user_groups;
};

static inline struct oa_source *to_oa_source(const struct gputap_source *source)
{
	return container_of(source, struct oa_source, source);
}

static inline struct oa_group *to_oa_group(const struct gputap_group *group)
{
	return container_of(group, struct oa_group, group);
}

static inline struct oa_counter *to_oa_counter(const struct gputap_metric *metric)
{
	return container_of(metric, struct oa_counter, metric);
}

static inline struct oa_counter *oa_set_counter(const struct oa_set *set, size_t index)
{
	return (struct oa_counter *)vector_items(&set->counters) + index;
}

/* The file's set number @index, which it must have; NULL if that is not loaded. */
static inline struct oa_set *oa_source_set(const struct oa_source *oa, size_t index)
{
	return ((struct oa_set **)vector_items(&oa->sets))[index];
}

/* oa-platform.c. Chooses the file at or in @path, and completes the source's device and platform. */
int oa_platform_init(struct oa_source *oa, const char *path);
/* Gives a device of a capture that predates some variables the values that it was recorded with. */
void oa_platform_restore(struct gputap_oa_device *device);
/* 0 if a set of this @format and @chipset (which may be NULL) is for the source's GPU. */
int oa_platform_check_set(const struct oa_source *oa, enum gputap_oa_format format,
			  const char *chipset);

/* oa-unit.c. Sets the unit of @config from its registers, and checks that the GPU has that unit. */
int oa_unit_choose(const struct oa_source *oa, struct oa_config *config);

/* oa-variables.c. Make the step that pushes a device variable; false if @name is none. */
bool oa_resolve_variable(const struct oa_source *oa, const char *name, struct equation_step *step);
uint32_t oa_count_eus(const struct gputap_oa_device *device);
uint32_t oa_count_slices(const struct gputap_oa_device *device);
/* Whether an availability equation, which may be NULL, holds: 1, 0 or a negative errno. */
int oa_is_available(const struct oa_source *oa, const char *text);

/* oa-source.c. A source with no file and no sets. */
struct oa_source *oa_source_alloc(struct gputap_device *device);
/* Parses the source's file. */
int oa_source_parse(const struct oa_source *oa, const struct xml_handlers *handlers, void *context);
/* Fills in the source's format, clock and periods, once `caps` and `platform` are set. */
void oa_source_describe(struct oa_source *oa);

/* oa-set.c. Compile the counters of a set that has been read. @line receives a fault's line. */
int oa_set_compile(struct oa_source *oa, struct oa_set *set, unsigned long *line);
void oa_set_free(struct oa_set *set);

/* oa-parse.c */
struct oa_parser {
	struct oa_source *oa;
	const char *origin; /* for messages */
	/* With one of these, only the first set that has it is loaded. */
	const char *name, *uuid;
	struct oa_set *found;

	uint32_t seen; /* how many sets have begun */
	struct oa_set *set; /* the one that is being read; NULL while one is skipped */
	unsigned long set_line;
	struct vector registers[OA_REGISTER_KINDS]; /* struct oa_register, of that set */
	int kind; /* of the register list that is being read, or -1 */
};

/* Whether the set of this @name and @uuid (which may be NULL) is one that @p is to load. */
bool oa_parser_wants(const struct oa_parser *p, const char *name, const char *uuid);
/* How a file names @format. */
const char *oa_format_attribute(enum gputap_oa_format format);
int oa_parse_start(void *parser, const char *element, const char **attributes, unsigned long line);
int oa_parse_end(void *parser, const char *element);
/* Frees what the parser holds, including an incomplete set. */
void oa_parse_finish(struct oa_parser *parser);

/* oa-group.c */
void oa_group_init(struct oa_source *oa, struct oa_group *group, struct oa_set *set);
int oa_group_create(struct gputap_source *source, const char *name, uint32_t sampling,
		    struct gputap_group **group);
int oa_group_change(struct gputap_group *group, enum group_change change,
		    struct gputap_metric *metric);
void oa_group_destroy(struct gputap_group *group);
void oa_group_free(struct oa_group *group);

/* oa-calculate.c */
int oa_calculate(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
		 const void *data, size_t bytes, size_t *count, union gputap_value *values);

#endif /* GPUTAP_METRIC_OA_H */
