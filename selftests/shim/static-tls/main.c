// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "pool.h"

int main(void)
{
	puts("hello");
	return *pool_cache();
}
