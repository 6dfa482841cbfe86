/* What the parts of `record --memory` share. docs/memory.md describes the whole. */
#pragma once

#include "sources/heap/hooks.h"
#include "sources/sampler/sampler.h"

/* marks.c: the blocks that were sampled. It takes no lock. */

/* Fails if there is no room. */
bool marks_add(const void *block, bool is_large);
/* Returns whether it was there. */
bool marks_remove(const void *block, bool *is_large);

/* blocks.c */

/* At the start of each process image, before its first thread is sampled. */
void heap_open(void);

/* touch.c */

void touch_open(void);
/* Has the calling thread's page faults logged and signalled. */
void touch_watch(struct sampled *self);
/* Records what the thread's log holds, and ends it. Any thread may call it. */
void touch_unwatch(struct sampled *thread);
/* In the signal handler. Returns whether the signal came at a page fault. */
bool touch_take(struct sampled *self, const ucontext_t *context);
/* At the end of the handler: forgets the faults that it took itself. */
void touch_skip(struct sampled *self);
/* Records the faults that have not been signalled yet, before the objects that they were in change. */
void touch_flush_all(void);
/* The calling thread has a new large block, whose first faults should each get a path. */
void touch_expect(void);

/* objects.c */

/* DATA_STACK, DATA_STATIC or 0. `thread` may be NULL. A module's mapping is recorded on return. */
unsigned data_flags(const struct sampled *thread, uintptr_t address);
