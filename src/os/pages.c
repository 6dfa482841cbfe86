#include "os/pages.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

static void *checked(void *pages)
{
    return pages == MAP_FAILED ? NULL : pages;
}

static void *anonymous(void *place, size_t size, int flags)
{
    return checked(mmap(place, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0));
}

size_t page_size(void)
{
    return (size_t)getpagesize();
}

void *pages_get(size_t size)
{
    void *pages = anonymous(NULL, size, MAP_PRIVATE);
    if (pages && size >= 4 * MIB)
        madvise(pages, size, MADV_HUGEPAGE);
    return pages;
}

void *pages_get_unforked(size_t size)
{
    void *pages = anonymous(NULL, size, MAP_PRIVATE | MAP_NORESERVE);
    if (pages)
        madvise(pages, size, MADV_WIPEONFORK);
    return pages;
}

void *pages_get_stack(size_t size)
{
    void *pages = anonymous(NULL, size, MAP_PRIVATE | MAP_NORESERVE | MAP_STACK);
    if (pages) {
        madvise(pages, size, MADV_NOHUGEPAGE);
        /* mprotect would split the mapping, and a program with many threads may have none to spare. */
        madvise(pages, page_size(), MADV_GUARD_INSTALL);
    }
    return pages;
}

void *pages_get_shared(size_t size)
{
    return anonymous(NULL, size, MAP_SHARED);
}

void pages_put(void *pages, size_t size)
{
    munmap(pages, size);
}

void pages_drop(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTNEED);
}

bool pages_replace(void *pages, size_t size)
{
    return anonymous(pages, size, MAP_PRIVATE | MAP_FIXED);
}

void *pages_map(int descriptor, uint64_t offset, size_t size, bool inherited)
{
    void *pages = checked(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, (off_t)offset));
    if (pages && !inherited)
        madvise(pages, size, MADV_DONTFORK);
    return pages;
}

void *pages_extend(void *pages, size_t size, size_t new_size)
{
    return checked(mremap(pages, size, new_size, MREMAP_MAYMOVE));
}

bool pages_commit(void *pages, size_t size)
{
    bool committed = madvise(pages, size, MADV_POPULATE_WRITE) == 0;
    if (!committed && errno == EINVAL) {
        /* Before Linux 5.14: have the kernel write to each page, which fails instead of raising a signal. */
        committed = true;
        for (char *page = pages; committed && page < (char *)pages + size; page += page_size())
            if ((committed = syscall(SYS_getcpu, page, NULL, NULL) == 0))
                memset(page, 0, sizeof(unsigned));
    }
    if (!committed && errno == EFAULT)
        errno = ENOSPC;
    return committed;
}

void pages_prefault(void *pages, size_t size)
{
    madvise(pages, size, MADV_POPULATE_WRITE);
}

bool pages_reserve(void *pages, size_t size)
{
    return anonymous(pages, size, MAP_PRIVATE | MAP_FIXED_NOREPLACE) == pages;
}
