// SPDX-License-Identifier: MIT
/*
 * Without this option, a program with AddressSanitizer refuses to start after any preload. This file
 * alone is the shim for 32-bit programs, so it uses no header.
 */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((visibility("default"))) const char *__asan_default_options(void);

/* The sanitizer calls this before it has started itself. */
__attribute__((no_sanitize("address"))) const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
