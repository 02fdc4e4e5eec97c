// SPDX-License-Identifier: MIT
/* The shim's own events. Each is used again and again, so they are as many as were ever under way. */
#include <stdlib.h>
#include <utlist.h>

#include "level-zero-timing.h"

/* The runtime gives a pool 64 KiB at least. */
#define POOL_EVENTS 512

struct stock {
	struct stock *next;
	ze_context_handle_t context;
	ze_device_handle_t device;
	bool has_timestamps;
	struct vector pools; /* ze_event_pool_handle_t */
	struct vector events; /* ze_event_handle_t: all that were made */
	struct vector spare; /* those that are not in use; it has room for all */
};

static struct stock *stocks;

void stocks_reset_in_child(void)
{
	stocks = NULL;
}

struct stock *stock_find(ze_context_handle_t context, ze_device_handle_t device,
			 bool has_timestamps)
{
	struct stock *stock;

	LL_FOREACH(stocks, stock)
		if (stock->context == context && stock->device == device &&
		    stock->has_timestamps == has_timestamps)
			return stock;
	stock = malloc(sizeof(*stock));
	if (stock) {
		*stock = (struct stock){ stocks, context, device,
					 .has_timestamps = has_timestamps };
		stocks = stock;
	}
	return stock;
}

static bool add_pool(struct stock *stock)
{
	const ze_event_pool_desc_t description = {
		.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
		.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE |
			 (stock->has_timestamps ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0),
		.count = POOL_EVENTS,
	};
	const size_t count = vector_count(&stock->pools) + 1;
	ze_event_pool_handle_t pool;

	if (vector_reserve(&stock->pools, count, sizeof(void *)) ||
	    vector_reserve(&stock->events, count * POOL_EVENTS, sizeof(void *)) ||
	    vector_reserve(&stock->spare, count * POOL_EVENTS, sizeof(void *)) ||
	    ze.EventPoolCreate(stock->context, &description, 1, &stock->device, &pool))
		return false;
	return !vector_push(&stock->pools, &pool);
}

/* It has no scope, so that it makes the GPU flush no cache that the program would not. */
static ze_event_handle_t make_event(struct stock *stock)
{
	const size_t count = vector_count(&stock->events);
	const ze_event_desc_t description = { .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
					      .index = count % POOL_EVENTS };
	const ze_event_pool_handle_t *pool;
	ze_event_handle_t event;

	if (count / POOL_EVENTS == vector_count(&stock->pools) && !add_pool(stock))
		return NULL;
	pool = vector_at(&stock->pools, count / POOL_EVENTS);
	if (ze.EventCreate(*pool, &description, &event) || vector_push(&stock->events, &event))
		return NULL;
	return event;
}

ze_event_handle_t stock_take(struct stock *stock)
{
	const size_t count = vector_count(&stock->spare);
	const ze_event_handle_t *spare = vector_items(&stock->spare);

	if (!count)
		return make_event(stock);
	vector_truncate(&stock->spare, count - 1);
	return spare[count - 1];
}

void stock_give_back(struct stock *stock, ze_event_handle_t event)
{
	if (!ze.EventHostReset(event))
		vector_push(&stock->spare, &event);
}

static void destroy(struct stock *stock)
{
	const ze_event_pool_handle_t *pool;
	const ze_event_handle_t *event;

	vector_for_each(event, &stock->events)
		ze.EventDestroy(*event);
	vector_for_each(pool, &stock->pools)
		ze.EventPoolDestroy(*pool);
	vector_free(&stock->pools);
	vector_free(&stock->events);
	vector_free(&stock->spare);
	free(stock);
}

void stocks_destroy(ze_context_handle_t context)
{
	struct stock **link = &stocks, *stock;

	while ((stock = *link)) {
		if (stock->context == context) {
			*link = stock->next;
			destroy(stock);
		} else {
			link = &stock->next;
		}
	}
}
