#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* A fixed sequence, so that a failure repeats. Numbers of every length are about equally likely. */
static inline uint64_t next_random(void)
{
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed ^ seed >> 29) >> (seed >> 58);
}
