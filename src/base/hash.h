#pragma once

#include "base/base.h"

#define XXH_INLINE_ALL
/* Has it read by memcpy. Its default on Arm breaks the aliasing rules, and so hashes bytes not yet stored. */
#define XXH_FORCE_MEMORY_ACCESS 0
#include <xxhash.h>

static inline uint64_t hash_bytes(const void *data, size_t length, uint64_t seed)
{
    return XXH3_64bits_withSeed(data, length, seed);
}

/* Faster for a key of a few whole words, which need no alignment. No file holds its result. */
static ALWAYS_INLINE uint64_t hash_words(const void *words, size_t count)
{
    uint64_t hash = 0x2545f4914f6cdd1d, word;
    for (size_t i = 0; i < count; i++) {
        memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
        unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15;
        hash = (uint64_t)product ^ (uint64_t)(product >> 64);
    }
    return hash;
}
