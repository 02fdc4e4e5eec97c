// SPDX-License-Identifier: MIT
/*
 * Creating and enabling queries. They hold the OA unit from the first enable to the last shutdown.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "query/query.h"

#define SEQUENCE_BITS 12
#define CONTEXT_BITS 20

static struct gputap_source *source_of(const struct gputap_queries *queries)
{
	return queries->device->sources[DEVICE_OA];
}

static int init_from_opts(struct gputap_queries *queries)
{
	const struct gputap_queries_opts *opts = &queries->opts;
	const struct gputap_source *source = source_of(queries);
	const struct oa_caps *caps = oa_source_caps(source);
	uint32_t i;

	if (source->info.status)
		return gputap_fail(source->info.status, "%s", source->info.problem);
	if (opts->method > GPUTAP_QUERY_TRIGGER || opts->context_id >> CONTEXT_BITS)
		return gputap_fail(-EINVAL, "unknown method, or a context id of more than %d bits",
				   CONTEXT_BITS);

	queries->format = source->info.layout;
	queries->version = oa_source_version(source);
	if (queries->format == GPUTAP_OA_A45_B8_C8)
		return gputap_fail(-EOPNOTSUPP, "queries take Broadwell or later");
	if (opts->method == GPUTAP_QUERY_TRIGGER && caps->device.driver != GPUTAP_OA_DRIVER_XE)
		return gputap_fail(-EOPNOTSUPP,
				   "i915 lets no batch write the trigger; use GPUTAP_QUERY_REPORT");

	for (i = 0; i < caps->unit_count; i++)
		if (caps->units[i].tile == opts->tile && caps->units[i].kind == OA_UNIT_MAIN)
			queries->unit = &caps->units[i];
	if (!queries->unit)
		return gputap_fail(-EINVAL, "%s has no OA unit on tile %u",
				   queries->device->info.address.text, opts->tile);
	/* A compute engine of this GPU writes its reports in a format that no metric set has. */
	if (queries->device->gpu.family->stall == STALL_I915_PRELIM)
		return gputap_fail(
			-EOPNOTSUPP,
			"%s: queries take a render engine, which this GPU lacks; use a streamer",
			queries->device->info.address.text);
	return gpu_borrow_fd(&queries->device->gpu, opts->drm_fd, &queries->gpu);
}

int gputap_queries_create(struct gputap_device *device, const struct gputap_queries_opts *opts,
			  struct gputap_queries **queries)
{
	struct gputap_queries *created;
	int err;

	if (!device || !opts || !queries)
		return gputap_fail_null();
	created = calloc(1, sizeof(*created));
	if (!created)
		return gputap_fail_memory();

	created->device = device;
	err = gputap_copy_sized(&created->opts, sizeof(created->opts), opts, "gputap_queries_opts");
	if (!err)
		err = init_from_opts(created);
	if (err) {
		free(created);
		return err;
	}
	created->plan.trigger = created->opts.method == GPUTAP_QUERY_TRIGGER;
	created->plan.global_count = created->plan.trigger ?
					     0 :
					     query_count_global_counters(created->version);
	pthread_mutex_init(&created->lock, NULL);
	/* The clock's first reading opens a file, which writing a query's commands must not do. */
	gputap_clock_ns();
	*queries = created;
	return 0;
}

static int open_stream(struct gputap_queries *queries)
{
	const struct oa_query query = {
		.queue = queries->opts.queue,
		.engine_instance = queries->opts.engine_instance,
		.trigger = queries->plan.trigger,
		.fills_buffer = queries->plan.trigger || queries->version < 1200,
	};
	const struct sampler sampler = {
		.unit = GPUTAP_UNIT_OA,
		.handle = queries->unit->handle,
		.layout = queries->format,
		.oa = queries->unit,
		.config = slots_first_config(queries),
		.query = &query,
	};
	void *buffer = NULL;
	int stream, err;

	stream = sampler.config ? gpu_stream_open(&queries->gpu, &sampler, 0) : -EINVAL;
	if (stream == -EBUSY)
		return gputap_fail(
			stream,
			"%s: the OA unit is in use by a stream or by other queries, and serves one at a time; 'gputap list' shows the streams",
			queries->gpu.address.text);
	if (stream < 0)
		return stream;

	err = gpu_stream_enable(&queries->gpu, stream, true);
	if (!err && query.trigger)
		buffer = mmap(NULL, OA_BUFFER_BYTES, PROT_READ, MAP_PRIVATE, stream, 0);
	if (buffer == MAP_FAILED)
		err = gpu_fail_call(&queries->gpu, -errno, "map the OA buffer");
	if (err) {
		close(stream);
		return err;
	}
	queries->stream = stream;
	queries->buffer = buffer;
	return 0;
}

static int check_engine(const struct gputap_queries *queries, enum gputap_engine engine)
{
	if (engine != GPUTAP_ENGINE_RENDER && engine != GPUTAP_ENGINE_COMPUTE)
		return gputap_fail(-EINVAL, "unknown kind of engine %u", engine);
	if (queries->references && engine != queries->engine)
		return gputap_fail(-EBUSY, "the queries are enabled for the other kind of engine");
	/* Before Xe2, no metric set describes the format of a compute engine's own reports. */
	if (engine == GPUTAP_ENGINE_COMPUTE && !queries->plan.trigger && queries->version < 2000)
		return gputap_fail(
			-EOPNOTSUPP,
			"this GPU's compute engines take GPUTAP_QUERY_TRIGGER, under the xe driver");
	return 0;
}

/* Closing the stream frees the OA unit, so the slots and the mapping are released first. */
static void release_unit(struct gputap_queries *queries)
{
	slots_clear(queries);
	queries->generation++;
	if (queries->buffer)
		munmap((void *)queries->buffer, OA_BUFFER_BYTES);
	queries->buffer = NULL;
	if (queries->references)
		close(queries->stream);
	queries->references = 0;
	source_unclaim(source_of(queries), queries->was_active);
}

static int acquire_unit(struct gputap_queries *queries)
{
	int err = source_claim(source_of(queries), &queries->was_active);

	if (err)
		return err;
	queries->generation++;
	err = open_stream(queries);
	if (err)
		release_unit(queries);
	return err;
}

int gputap_queries_enable(struct gputap_queries *queries, enum gputap_engine engine)
{
	int err;

	if (!queries)
		return gputap_fail_null();

	pthread_mutex_lock(&queries->lock);
	err = check_engine(queries, engine);
	if (!err && !queries->references)
		err = acquire_unit(queries);
	if (!err) {
		queries->engine = engine;
		queries->references++;
	}
	pthread_mutex_unlock(&queries->lock);
	return err;
}

void gputap_queries_shutdown(struct gputap_queries *queries)
{
	if (!queries)
		return;

	pthread_mutex_lock(&queries->lock);
	if (queries->references == 1)
		release_unit(queries);
	else if (queries->references)
		queries->references--;
	pthread_mutex_unlock(&queries->lock);
}

void gputap_queries_destroy(struct gputap_queries *queries)
{
	if (!queries)
		return;
	if (queries->references)
		release_unit(queries);
	pthread_mutex_destroy(&queries->lock);
	free(queries);
}

uint32_t gputap_queries_references(struct gputap_queries *queries)
{
	uint32_t references;

	pthread_mutex_lock(&queries->lock);
	references = queries->references;
	pthread_mutex_unlock(&queries->lock);
	return references;
}

int queries_check_enabled(const struct gputap_queries *queries)
{
	if (queries->references)
		return 0;
	return gputap_fail(-EAGAIN,
			   "the queries are not enabled; call gputap_queries_enable() first");
}

uint32_t queries_next_report_id(struct gputap_queries *queries)
{
	const uint32_t context = queries->opts.context_id ?: queries->opts.queue;

	return context << SEQUENCE_BITS | ++queries->ids_issued % (1u << SEQUENCE_BITS);
}

uint32_t gputap_queries_take_report_id(struct gputap_queries *queries)
{
	uint32_t id;

	pthread_mutex_lock(&queries->lock);
	id = queries_next_report_id(queries);
	pthread_mutex_unlock(&queries->lock);
	return id;
}
