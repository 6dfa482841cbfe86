#pragma once

#include <stdio.h>
#include <stdlib.h>

/* A function that shows in paths under its own name. */
#ifdef __clang__
#define STEP __attribute__((noinline, disable_tail_calls))
#else
#define STEP __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
/* Keeps the compiler from dropping an allocation. */
#define KEEP(block) __asm__ volatile("" : : "r"(block) : "memory")
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d failed\n", __LINE__), abort()))

enum { KIB = 1 << 10, MIB = 1 << 20 };
