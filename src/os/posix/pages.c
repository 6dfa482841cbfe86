#include "os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "os/posix/kernel.h"
#include "os/system.h"

static THREAD_LOCAL volatile unsigned calls_under_way;

bool pages_call_is_ours(void)
{
    return calls_under_way;
}

static void *map(void *place, size_t size, int flags, int descriptor, uint64_t offset)
{
    calls_under_way++;
    void *pages = mmap(place, size, PROT_READ | PROT_WRITE, flags, descriptor, (off_t)offset);
    calls_under_way--;
    return pages == MAP_FAILED ? nullptr : pages;
}

void *pages_anonymous(void *place, size_t size, int flags)
{
    return map(place, size, MAP_ANONYMOUS | flags, -1, 0);
}

size_t page_size(void)
{
    return (size_t)getpagesize();
}

void *pages_get(size_t size)
{
    void *pages = pages_anonymous(nullptr, size, MAP_PRIVATE);
    if (pages && size >= LARGE_PAGES_FROM)
        kernel_wish_large_pages(pages, size);
    return pages;
}

void *pages_get_shared(size_t size)
{
    return pages_anonymous(nullptr, size, MAP_SHARED);
}

void pages_put(void *pages, size_t size)
{
    calls_under_way++;
    munmap(pages, size);
    calls_under_way--;
}

bool pages_replace(void *pages, size_t size)
{
    return pages_anonymous(pages, size, MAP_PRIVATE | MAP_FIXED);
}

void *pages_map(int descriptor, uint64_t offset, size_t size, bool inherited)
{
    void *pages = map(nullptr, size, MAP_SHARED, descriptor, offset);
    if (pages && !inherited)
        kernel_keep_from_children(pages, size);
    return pages;
}
