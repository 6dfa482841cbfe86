#include "os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "os/posix/kernel.h"

static void *checked(void *pages)
{
    return pages == MAP_FAILED ? nullptr : pages;
}

void *pages_anonymous(void *place, size_t size, int flags)
{
    return checked(mmap(place, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0));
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
    munmap(pages, size);
}

bool pages_replace(void *pages, size_t size)
{
    return pages_anonymous(pages, size, MAP_PRIVATE | MAP_FIXED);
}

void *pages_map(int descriptor, uint64_t offset, size_t size, bool inherited)
{
    void *pages = checked(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset));
    if (pages && !inherited)
        kernel_keep_from_children(pages, size);
    return pages;
}
