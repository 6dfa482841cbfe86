/* Data objects that are no blocks: stacks, static variables, and ranges that the program names. */
#include "sources/heap/heap.h"
#include "sources/itt/itt.h"
#include "sources/sampler/owners.h"

unsigned data_flags(const struct sampled *thread, uintptr_t address)
{
    struct owner owner = {};
    if (thread && address >= thread->stack.low && address < thread->stack.high)
        return DATA_STACK;
    owner_find(&owner, address);
    return owner.size ? DATA_STATIC : 0;
}

int ittprof_name_object(const void *address, size_t size, const char *name)
{
    KEEP_ERRNO;
    if (!ittprof_active() || locals.guarded || !size || (uintptr_t)address + size < size)
        return 0;
    touch_flush_all();
    EMIT(REC_DATA_OBJECT, .address = (uintptr_t)address, .size = size, .name = intern_string(name));
    return 1;
}
