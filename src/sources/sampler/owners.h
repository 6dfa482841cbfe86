/* Whose code is at an address. An address alone does not say, since modules and JIT code come and go.
 * All of it is safe in a signal handler and takes no lock. */
#pragma once

#include "base/base.h"

/* No code has this owner. */
enum { OWNER_NAME = 0 };

/* The last answer, which mostly serves the next frame too. It starts zeroed and lasts for one path. */
struct owner {
    uintptr_t start, size;
    uint32_t id;
};

uint32_t owner_find(struct owner *last, uintptr_t address);

/* A number that differs for other code at the same address. If a module holds the address, this process
 * image has recorded its mapping on return. */
static inline uint32_t owner_of(struct owner *last, uintptr_t address)
{
    return likely(address - last->start < last->size) ? last->id : owner_find(last, address);
}

/* Modules may have been unloaded. */
void owners_doubt(void);
/* Changes whenever an address may have got another owner. */
uint64_t owners_age(void);

/* Whether it is in libittprof.so. */
bool is_runtime_code(uintptr_t address);
