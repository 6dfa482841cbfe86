/* What the files of this folder need beyond POSIX. os/linux and os/portable each have their way. */
#pragma once

#include "base/base.h"

/* Keeps a mapping from forked children, if the system can. */
void kernel_keep_from_children(void *pages, size_t size);
/* Says that large pages would suit this memory. */
void kernel_wish_large_pages(void *pages, size_t size);
/* mmap of writable zeros, or NULL. */
void *pages_anonymous(void *place, size_t size, int flags);
