/* A pause word is odd while paused. It only counts up, so that two pauses can be told apart. */
#pragma once

#include "base/base.h"

static inline void pause_word_set(uint32_t *word, bool paused)
{
    uint32_t seen = LOAD(*word, SEQ_CST);
    while ((seen & 1) != paused &&
           !__atomic_compare_exchange_n(word, &seen, seen + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        continue;
}
