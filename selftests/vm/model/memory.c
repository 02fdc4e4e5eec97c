// SPDX-License-Identifier: MIT
/* The guest's RAM, a card's VRAM, and the page tables through which the GPU reaches them. */
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model.h"

#define PAGE_SHIFT 12
#define PAGE_64K_SHIFT 16
#define LEVEL_BITS 9
#define ADDRESS_BITS 48 /* of a process; the bits above repeat the top one, and are ignored */
#define ENTRY_PRESENT BIT(0)
#define GLOBAL_ENTRY_IN_VRAM BIT(1)
#define ENTRY_HAS_64K_PAGES BIT(6) /* in the directory entry of a table */
#define ENTRY_LARGE BIT(7)
#define ENTRY_NULL BIT(9)
#define ENTRY_IN_VRAM BIT(11)
#define ENTRY_ADDRESS 0x3ffffffff000ULL /* the bits above carry cache attributes */

static struct region {
	uint64_t address, bytes; /* a free slot has no bytes */
	uint8_t *host;
} regions[32];

static uint8_t *bar0, *vram;

/* Returns a file that QEMU can map too. Only the pages that are touched take memory. */
static int create_shared(const char *name, size_t bytes, uint8_t **mapping)
{
	int fd = memfd_create(name, MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, (off_t)bytes))
		err(1, "cannot create %s", name);
	*mapping = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (*mapping == MAP_FAILED)
		err(1, "cannot map %s", name);
	return fd;
}

/* Returns the file behind BAR 0. QEMU maps the GGTT from it, so an update costs no message. */
int memory_init(void)
{
	return create_shared("BAR 0", BAR0_BYTES, &bar0);
}

int memory_init_vram(void)
{
	return create_shared("VRAM", platform->vram_bytes, &vram);
}

uint8_t *memory_vram(void)
{
	return vram;
}

uint8_t *memory_bar0(void)
{
	return bar0;
}

int memory_map(int fd, uint64_t offset, uint64_t address, uint64_t bytes)
{
	struct region *r;
	void *host;

	for (r = regions; r < regions + ARRAY_SIZE(regions); r++) {
		if (r->bytes)
			continue;
		host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
		if (host == MAP_FAILED)
			return -errno;
		*r = (struct region){ address, bytes, host };
		return 0;
	}
	return -ENOSPC;
}

void memory_unmap(uint64_t address, uint64_t bytes)
{
	struct region *r;

	for (r = regions; r < regions + ARRAY_SIZE(regions); r++) {
		if (r->bytes && r->address - address < bytes) {
			munmap(r->host, r->bytes);
			r->bytes = 0;
		}
	}
}

/* An integrated GPU ignores @in_vram. */
static void *physical(uint64_t address, bool in_vram)
{
	const struct region *r;

	if (in_vram && vram)
		return address < platform->vram_bytes ? vram + address : NULL;
	for (r = regions; r < regions + ARRAY_SIZE(regions); r++)
		if (address - r->address < r->bytes)
			return r->host + (address - r->address);
	return NULL;
}

/* What the guest's CPU does through BAR 0, for an engine. */
void memory_set_global_entry(uint32_t address, uint64_t entry)
{
	uint64_t *table = (uint64_t *)(bar0 + GGTT_OFFSET);

	table[address >> PAGE_SHIFT] = entry;
}

static void *translate_global(uint32_t address)
{
	const uint64_t *table = (const uint64_t *)(bar0 + GGTT_OFFSET);
	uint64_t entry = __atomic_load_n(&table[address >> PAGE_SHIFT], __ATOMIC_RELAXED);

	if (!(entry & ENTRY_PRESENT))
		return NULL;
	return physical((entry & ENTRY_ADDRESS) + address % GPU_PAGE_BYTES,
			entry & GLOBAL_ENTRY_IN_VRAM);
}

static void *translate_process(uint64_t root, uint64_t address)
{
	unsigned int shift = PAGE_SHIFT + LEVEL_BITS * platform->page_table_levels;
	uint64_t entry = root;
	const uint64_t *table;
	uint64_t offset;

	address &= (1ULL << ADDRESS_BITS) - 1;
	do {
		offset = address & ((1ULL << shift) - 1);
		shift -= LEVEL_BITS;
		if (shift == PAGE_SHIFT && (entry & ENTRY_HAS_64K_PAGES))
			shift = PAGE_64K_SHIFT;
		/* A card has all its tables in VRAM, though their entries do not say so. */
		table = physical(entry & ENTRY_ADDRESS, true);
		if (!table)
			return NULL;
		entry = table[offset >> shift];
		if (!(entry & ENTRY_PRESENT))
			return NULL;
	} while (shift > PAGE_64K_SHIFT && !(entry & ENTRY_LARGE));
	if (entry & ENTRY_NULL)
		return NULL;
	return physical((entry & ENTRY_ADDRESS) + (address & ((1ULL << shift) - 1)),
			entry & ENTRY_IN_VRAM);
}

/* NULL if nothing is mapped. Buffers are scattered, so the result is good for one page only. */
void *memory_translate(uint64_t space, uint64_t address)
{
	return space == GGTT ? translate_global(address) : translate_process(space, address);
}

/* Acquire and release, so that the contents of a ring are ordered against its head and tail. */
uint32_t memory_load(uint64_t space, uint64_t address)
{
	const uint32_t *word = memory_translate(space, address & ~3ULL);

	return word ? __atomic_load_n(word, __ATOMIC_ACQUIRE) : 0;
}

void memory_store(uint64_t space, uint64_t address, uint32_t value)
{
	uint32_t *word = memory_translate(space, address & ~3ULL);

	if (word)
		__atomic_store_n(word, value, __ATOMIC_RELEASE);
}

void memory_write(uint64_t space, uint64_t address, const void *data, size_t bytes)
{
	size_t done, part;
	void *to;

	for (done = 0; done < bytes; done += part) {
		part = bytes_in_page(address + done, bytes - done);
		to = memory_translate(space, address + done);
		if (to)
			memcpy(to, (const uint8_t *)data + done, part);
	}
}
