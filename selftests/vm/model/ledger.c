// SPDX-License-Identifier: MIT
/*
 * The ledger: how many samples each instruction of each launched kernel has had from each process.
 * Tests take their expected values from it. abi.h has the form in which the guest reads it.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

/* In order of first launch. */
static struct account {
	struct kernel kernel;
	uint64_t **totals; /* by the number of the process; NULL if that never launched it */
	size_t nr_totals;
} * accounts;
static size_t nr_accounts;

/* Their ids, likewise in order of first launch. */
static uint32_t *processes;
static size_t nr_processes;

/* The encoded copy that the guest is reading. */
static char *snapshot;
static size_t snapshot_bytes, read_bytes;

static void *must_have(void *memory)
{
	if (!memory)
		err(1, "cannot grow the ledger");
	return memory;
}

static bool is_same_kernel(const struct kernel *a, const struct kernel *b)
{
	size_t i;

	if (a->start != b->start || a->count != b->count)
		return false;
	for (i = 0; i < a->count; i++)
		if (memcmp(a->instructions[i].code, b->instructions[i].code,
			   sizeof(a->instructions[i].code)) != 0)
			return false;
	return true;
}

static struct account *find_account(const struct kernel *kernel)
{
	size_t bytes = kernel->count * sizeof(*kernel->instructions), i;
	struct account *account;

	for (i = 0; i < nr_accounts; i++)
		if (is_same_kernel(&accounts[i].kernel, kernel))
			return &accounts[i];

	accounts = must_have(reallocarray(accounts, nr_accounts + 1, sizeof(*accounts)));
	account = &accounts[nr_accounts++];
	*account = (struct account){ .kernel = *kernel };
	account->kernel.instructions = must_have(malloc(bytes));
	memcpy(account->kernel.instructions, kernel->instructions, bytes);
	return account;
}

static size_t find_process_number(uint32_t process)
{
	size_t i;

	for (i = 0; i < nr_processes; i++)
		if (processes[i] == process)
			return i;
	processes = must_have(reallocarray(processes, nr_processes + 1, sizeof(*processes)));
	processes[nr_processes] = process;
	return nr_processes++;
}

/* Returns a total for each of the kernel's instructions. They are valid until the next reset. */
uint64_t *ledger_find(const struct kernel *kernel, uint32_t process)
{
	struct account *account = find_account(kernel);
	size_t number = find_process_number(process);

	if (number >= account->nr_totals)
		account->totals =
			must_have(reallocarray(account->totals, number + 1, sizeof(void *)));
	while (number >= account->nr_totals)
		account->totals[account->nr_totals++] = NULL;
	if (!account->totals[number])
		account->totals[number] = must_have(calloc(kernel->count, sizeof(uint64_t)));
	return account->totals[number];
}

void ledger_reset(void)
{
	struct account *account;

	while (nr_accounts) {
		account = &accounts[--nr_accounts];
		while (account->nr_totals)
			free(account->totals[--account->nr_totals]);
		free(account->totals);
		free(account->kernel.instructions);
	}
	nr_processes = 0;
}

static uint64_t sum_samples(const struct account *account, size_t instruction,
			    uint32_t process_number)
{
	uint64_t sum = 0;
	size_t i;

	for (i = 0; i < account->nr_totals; i++)
		if (account->totals[i] &&
		    (process_number == MODEL_ALL_PROCESSES || process_number == i))
			sum += account->totals[i][instruction];
	return sum;
}

static void put_number(FILE *out, uint64_t number)
{
	for (; number >= MODEL_LEDGER_MORE; number >>= MODEL_LEDGER_BITS)
		fputc((int)(number % MODEL_LEDGER_MORE | MODEL_LEDGER_MORE), out);
	fputc((int)number, out);
}

static void put_account(FILE *out, const struct account *account, uint32_t process_number)
{
	uint32_t previous = 0;
	size_t i;

	put_number(out, account->kernel.start);
	put_number(out, account->kernel.count);
	for (i = 0; i < account->kernel.count; i++) {
		put_number(out, account->kernel.instructions[i].offset - previous);
		put_number(out, sum_samples(account, i, process_number));
		previous = account->kernel.instructions[i].offset;
	}
}

void ledger_take_snapshot(uint32_t process_number)
{
	FILE *out;
	size_t i;

	free(snapshot);
	out = must_have(open_memstream(&snapshot, &snapshot_bytes));
	put_number(out, nr_accounts);
	for (i = 0; i < nr_accounts; i++)
		put_account(out, &accounts[i], process_number);
	if (fclose(out))
		err(1, "cannot copy the ledger");
	read_bytes = 0;
}

/* The next four bytes of the snapshot, and zeros after its end. */
uint32_t ledger_read_word(void)
{
	uint32_t word = 0, shift;

	for (shift = 0; shift < 32 && read_bytes < snapshot_bytes; shift += 8)
		word |= (uint32_t)(uint8_t)snapshot[read_bytes++] << shift;
	return word;
}
