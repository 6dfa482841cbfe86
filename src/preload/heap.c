/* The C functions that allocate. */
#include "preload/heap.h"

#include <elf.h>
#include <errno.h>
#include <stdarg.h>

struct hidden hidden;

/* glibc's malloc calls none of the wrappers, so it needs no watching for a block under this size. */
static size_t unwatched_size;

/* The block whose release is recorded already, for when operator delete calls free. */
static thread_local void *being_released __attribute__((tls_model("initial-exec")));

/* Before glibc 2.34, dlsym calls calloc, and does without. */
static void *no_memory(size_t, size_t)
{
    return nullptr;
}

/* libc has each of them, and a search that succeeds allocates nothing. */
void find_hidden(void)
{
    STORE(hidden.calloc, no_memory, RELAXED);
#define X(name) STORE(hidden.name, (typeof(hidden.name))dlsym(RTLD_NEXT, #name), RELAXED);
    WRAPPED(X)
#undef X
}

static COLD bool is_in_libc(const void *address)
{
    Dl_info theirs, libc;
    return dladdr(address, &theirs) && dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc) &&
           theirs.dli_fbase == libc.dli_fbase;
}

/* A program that only takes the address of malloc has an undefined symbol at that place. */
static bool program_has_own_malloc(void)
{
    Dl_info theirs, ours;
    const Elf64_Sym *symbol = nullptr;
    return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &theirs, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF && dladdr(&hidden, &ours) && theirs.dli_fbase != ours.dli_fbase;
}

__attribute__((constructor)) static void load(void)
{
    if (!hidden.mremap)
        find_hidden();
    if (is_in_libc((const void *)hidden.malloc))
        STORE(unwatched_size, HEAP_CERTAIN, RELEASE); /* after `hidden` */
    if (program_has_own_malloc())
        HOOKS.bypassed();
}

NOINLINE void *leave_slowly(void *block, size_t size, uint64_t until_sample, const void *caller)
{
    if (block && can_record(until_sample))
        until_sample = HOOKS.allocated(block, size, until_sample, caller);
    ittprof_heap_thread.until_sample = until_sample;
    return block;
}

NOINLINE void release_slowly(void *block, uintptr_t second, uintptr_t third, release_function *next)
{
    if (block && block != being_released)
        HOOKS.releasing(block, 0);
    being_released = block;
    next(block, second, third);
    being_released = nullptr;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */

#define ALLOCATOR(name, parameters, arguments, size)                    \
    EXPORT void *name parameters                                        \
    {                                                                   \
        uint64_t until_sample = enter();                                \
        return leave(NEXT(name) arguments, size, until_sample, CALLER); \
    }

ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(valloc, (size_t size), (size), size)
ALLOCATOR(pvalloc, (size_t size), (size), size)

static NOINLINE void *watch_malloc(size_t size, const void *caller)
{
    uint64_t until_sample = enter();
    return leave(NEXT(malloc)(size), size, until_sample, caller);
}

EXPORT void *malloc(size_t size)
{
    if (unlikely(size >= ittprof_heap_thread.until_sample) || unlikely(size >= LOAD(unwatched_size, ACQUIRE)))
        return watch_malloc(size, CALLER);
    ittprof_heap_thread.until_sample -= size;
    return hidden.malloc(size);
}

/* atexit calls calloc under a lock, which starting the runtime would wait for. */
EXPORT void *calloc(size_t count, size_t size)
{
    uint64_t until_sample = enter();
    void *block = NEXT(calloc)(count, size);
    if (unlikely(!until_sample) && environ && !HOOKS.has_started() && is_in_libc(CALLER)) {
        leave(nullptr, 0, until_sample, CALLER);
        return block;
    }
    return leave(block, count * size, until_sample, CALLER);
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    uint64_t until_sample = enter();
    int error = NEXT(posix_memalign)(block, alignment, size);
    leave(error ? nullptr : *block, size, until_sample, CALLER);
    return error;
}

/* With a size of 0, a result of NULL says that the block was freed. */
EXPORT void *realloc(void *old, size_t size)
{
    bool recorded = old && unlikely(heap_may_be_recorded(old)) && HOOKS.releasing(old, BLOCK_MOVING);
    uint64_t until_sample = enter();
    void *block = NEXT(realloc)(old, size);
    if (recorded && !block && size)
        HOOKS.kept(old);
    return leave(block, size, until_sample, CALLER);
}

EXPORT void free(void *block)
{
    release(block, 0, 0, next_free());
}

static bool counts_pages(const void *caller)
{
    return can_record(ittprof_heap_thread.until_sample) &&
           HOOKS.counts_pages(caller, (const void *)NEXT(malloc));
}

/* A mapping that cannot be accessed only reserves addresses. */
EXPORT void *mmap(void *place, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    void *start = NEXT(mmap)(place, size, protection, flags, descriptor, offset);
    bool is_memory = flags & MAP_ANONYMOUS && protection != PROT_NONE;
    if (start == MAP_FAILED || !(is_memory || flags & MAP_FIXED) || !counts_pages(CALLER))
        return start;
    if (flags & MAP_FIXED)
        HOOKS.unmapping(start, size, 0);
    if (is_memory)
        HOOKS.mapped(start, size, 0, CALLER);
    return start;
}

EXPORT void *mmap64(void *place, size_t size, int protection, int flags, int descriptor, off64_t offset)
    __attribute__((alias("mmap")));

EXPORT int munmap(void *start, size_t size)
{
    bool counts = counts_pages(CALLER);
    if (counts)
        HOOKS.unmapping(start, size, BLOCK_MOVING);
    int result = NEXT(munmap)(start, size);
    if (counts && result != 0)
        HOOKS.mapped(start, size, BLOCK_KEPT, CALLER);
    return result;
}

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *place = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(arguments, void *) : nullptr;
    va_end(arguments);
    bool counts = counts_pages(CALLER);
    if (counts)
        HOOKS.unmapping(old, old_size, BLOCK_MOVING);
    void *start = NEXT(mremap)(old, old_size, size, flags, place);
    if (counts && (start == MAP_FAILED || flags & MREMAP_DONTUNMAP))
        HOOKS.mapped(old, old_size, BLOCK_KEPT, CALLER);
    if (counts && start != MAP_FAILED)
        HOOKS.mapped(start, size, BLOCK_MOVED, CALLER);
    return start;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */
