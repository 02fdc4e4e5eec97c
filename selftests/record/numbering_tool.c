// SPDX-License-Identifier: MIT
/*
 * Reads the model's records from standard input, and prints how many there are and how many
 * numbers they skip. Fails on a repeated or misplaced record.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "vm/abi.h"

int main(void)
{
	uint64_t next[MODEL_XECORES] = {}, records = 0, missing = 0;
	struct model_record record;
	size_t bytes;

	while ((bytes = fread(&record, 1, sizeof(record), stdin)) == sizeof(record)) {
		if (record.xecore >= MODEL_XECORES || record.seq < next[record.xecore])
			errx(1, "record %" PRIu64 " is number %" PRIu64 " of XeCore %" PRIu32,
			     records, record.seq, record.xecore);
		missing += record.seq - next[record.xecore];
		next[record.xecore] = record.seq + 1;
		records++;
	}
	if (bytes || ferror(stdin))
		errx(1, "the input does not end with a whole record");
	printf("%" PRIu64 " %" PRIu64 "\n", records, missing);
	return 0;
}
