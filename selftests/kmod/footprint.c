// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <unistd.h>

#include "common/unit.h"
#include "footprint.h"
#include "module.h"

#define NOISE_KIB 2048
#define NOISE_OBJECTS 50

static const char *const caches[FOOTPRINT_CACHES] = {
	"task_struct",	  "mm_struct",	    "pid",
	"filp",		  "kmalloc-cg-128", "kmalloc-cg-192",
	"kmalloc-cg-256", "kmalloc-cg-512", "kmalloc-cg-1k",
	"kmalloc-cg-2k",
};

/* Until a slab cache is shrunk, the objects on its per-CPU free lists count as used. */
static long long count_objects(const char *cache)
{
	char path[PATH_BYTES], size[8], shared[16];

	snprintf(path, sizeof(path), "/sys/kernel/slab/%s", cache);
	/* Before Linux 5.14, what a cgroup pays for has no caches of its own. */
	if (access(path, F_OK) && sscanf(cache, "kmalloc-cg-%7s", size) == 1) {
		snprintf(shared, sizeof(shared), "kmalloc-%s", size);
		cache = shared;
	}
	snprintf(path, sizeof(path), "/sys/kernel/slab/%s/shrink", cache);
	must(write_text(path, "1"));
	snprintf(path, sizeof(path), "/sys/kernel/slab/%s/objects", cache);
	return read_field(path, "");
}

static long long memory_kib(const char *key)
{
	return read_field("/proc/meminfo", key);
}

/* MemFree leaves out the pages on the per-CPU free lists. */
static long long used_kib(void)
{
	long long at_hand = sum_fields("/proc/zoneinfo", "count:") * (long long)(PAGE_BYTES / KIB);

	return memory_kib("MemTotal:") - memory_kib("MemFree:") - at_hand - memory_kib("Active:") -
	       memory_kib("Inactive:") - memory_kib("Unevictable:") - memory_kib("PageTables:");
}

struct footprint footprint_take(void)
{
	struct footprint now;
	char path[PATH_BYTES];
	int i;

	for (i = 0; i < FOOTPRINT_CACHES; i++)
		now.objects[i] = count_objects(caches[i]);
	must(write_text("/proc/sys/vm/stat_refresh", "1"));
	now.kib = used_kib();
	now.slab_kib = memory_kib("Slab:");
	now.vmaps = count_lines_with("/proc/vmallocinfo", "[gputap]");
	snprintf(path, sizeof(path), "/sys/module/%s/refcnt", driver->name);
	now.driver_users = read_field(path, "");
	return now;
}

bool footprint_kib_is_true(void)
{
	return access("/sys/kernel/debug/kmemleak", F_OK);
}

static bool within(const char *name, long long growth, long long noise, bool print)
{
	if (growth > noise && print)
		fprintf(stderr, "# leak: %s grew by %lld\n", name, growth);
	return growth <= noise;
}

static bool is_back(const struct footprint *before, bool print)
{
	struct footprint now = footprint_take();
	bool ok = module_idle();
	int i;

	if (footprint_kib_is_true())
		ok &= within("memory in KiB", now.kib - before->kib, NOISE_KIB, print);
	ok &= within("vmallocinfo", now.vmaps - before->vmaps, 0, print);
	ok &= within("the driver's use count", now.driver_users - before->driver_users, 0, print);
	for (i = 0; i < FOOTPRINT_CACHES; i++)
		ok &= within(caches[i], now.objects[i] - before->objects[i], NOISE_OBJECTS, print);
	return ok;
}

bool footprint_returns(const struct footprint *before)
{
	return eventually(is_back(before, false)) || is_back(before, true);
}
