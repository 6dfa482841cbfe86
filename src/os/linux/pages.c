#include "os/pages.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/posix/kernel.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

static bool is_silent;

void pages_stop_advising(void)
{
    STORE(is_silent, true, RELAXED);
}

static void advise(void *pages, size_t size, int advice)
{
    if (!LOAD(is_silent, RELAXED))
        madvise(pages, size, advice);
}

void kernel_keep_from_children(void *pages, size_t size)
{
    madvise(pages, size, MADV_DONTFORK);
}

void kernel_wish_large_pages(void *pages, size_t size)
{
    advise(pages, size, MADV_HUGEPAGE);
}

void *pages_get_unforked(size_t size)
{
    void *pages = pages_anonymous(nullptr, size, MAP_PRIVATE | MAP_NORESERVE);
    if (pages)
        advise(pages, size, MADV_WIPEONFORK);
    return pages;
}

void *pages_get_stack(size_t size)
{
    void *pages = pages_anonymous(nullptr, size, MAP_PRIVATE | MAP_NORESERVE | MAP_STACK);
    if (pages) {
        advise(pages, size, MADV_NOHUGEPAGE);
        /* mprotect would split the mapping, and a program with many threads may have none to spare. */
        advise(pages, page_size(), MADV_GUARD_INSTALL);
    }
    return pages;
}

void pages_drop(void *pages, size_t size)
{
    advise(pages, size, MADV_DONTNEED);
}

void *pages_extend(void *pages, size_t size, size_t new_size)
{
    void *extended = mremap(pages, size, new_size, MREMAP_MAYMOVE);
    return extended == MAP_FAILED ? nullptr : extended;
}

bool pages_commit(void *pages, size_t size)
{
    bool committed = madvise(pages, size, MADV_POPULATE_WRITE) == 0;
    if (!committed && errno == EINVAL) {
        /* Before Linux 5.14: have the kernel write to each page, which fails instead of raising a signal. */
        committed = true;
        for (char *page = pages; committed && page < (char *)pages + size; page += page_size())
            if ((committed = syscall(SYS_getcpu, page, nullptr, nullptr) == 0))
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
    return pages_anonymous(pages, size, MAP_PRIVATE | MAP_FIXED_NOREPLACE) == pages;
}
