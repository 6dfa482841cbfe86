/* All the dispatcher's locks. Only writers take them, and none is held while a subscriber runs.
 * They nest in the order of their numbers, and a fork takes them all. */
#pragma once

#include "base/base.h"

enum { CACHE_LINE = 64 };
enum { STRIPES = 16 }; /* the first locks, of which a thread holds one at most */
enum { LOCK_SITE_EVENTS = STRIPES, LOCK_STREAMS, LOCK_MEMORY, LOCK_COUNT };

void lock(unsigned number);
void unlock(unsigned number);
