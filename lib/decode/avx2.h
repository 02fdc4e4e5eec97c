/* SPDX-License-Identifier: MIT */
/* Code under WITH_AVX2 may run if cpu_has_avx2(), and has a portable twin. */
#ifndef GPUTAP_DECODE_AVX2_H
#define GPUTAP_DECODE_AVX2_H

/* sparse cannot read the intrinsics. */
#if defined(__x86_64__) && !defined(__CHECKER__)
#define WITH_AVX2
#define FOR_AVX2 __attribute__((target("avx2")))
#include <immintrin.h>
/* glibc has a test from 2.34 on. Unlike the compiler's, it heeds GLIBC_TUNABLES. */
#if __has_include(<sys/platform/x86.h>)
#include <sys/platform/x86.h>
#endif
#ifdef CPU_FEATURE_ACTIVE
#define cpu_has_avx2() CPU_FEATURE_ACTIVE(AVX2)
#else
#define cpu_has_avx2() __builtin_cpu_supports("avx2")
#endif
#endif

/* A function that both twins call must be compiled into each, to take on its instruction set. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

#endif /* GPUTAP_DECODE_AVX2_H */
