/* Memory straight from the kernel. Failures leave their cause in errno. */
#pragma once

#include "base/base.h"

/* The unit in which memory and files are mapped. */
size_t page_size(void);
/* Zeroed memory, or NULL. From this size on it has large pages, where the system gives them. */
#define LARGE_PAGES_FROM (4 * MIB)
void *pages_get(size_t size);
/* The same, but a child of any kind of fork finds it zeroed again. */
void *pages_get_unforked(size_t size);
/* The same as pages_get(), for a stack: only what is touched counts, and the lowest page faults if it can. */
void *pages_get_stack(size_t size);
/* The same as pages_get(), but shared with forked children. */
void *pages_get_shared(size_t size);
void pages_put(void *pages, size_t size);
/* Gives the memory back and leaves pages that can still be read: zeros, or what they held. */
void pages_drop(void *pages, size_t size);
/* Puts private zeros in the place of any mapping. */
bool pages_replace(void *pages, size_t size);
/* The same where nothing is mapped. */
bool pages_reserve(void *pages, size_t size);

/* For a wrapper of mmap or munmap: whether one of these functions called it. The caller's address cannot
 * tell, since the program may have a wrapper of its own in between. Not on Windows. */
bool pages_call_is_ours(void);

/* From now on getting and dropping memory take no other call than mmap, and forks wipe none that is new.
 * Linux only. */
void pages_stop_advising(void);

/* Maps part of a file for writing, or returns NULL. Only an `inherited` mapping exists in a forked child. */
void *pages_map(int descriptor, uint64_t offset, size_t size, bool inherited);
/* Lengthens a mapping of a file, which needs no descriptor. It may move. */
void *pages_extend(void *pages, size_t size, size_t new_size);
/* Gives mapped pages their place on disk, and fails where a write would have raised SIGBUS.
 * The pages must hold nothing yet. */
bool pages_commit(void *pages, size_t size);
/* Saves the faults of writing to mapped pages, where the kernel can. */
void pages_prefault(void *pages, size_t size);
