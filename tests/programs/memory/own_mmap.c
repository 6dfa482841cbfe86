/* A program that wraps mmap, as sanitizers and UCX do, and maps 3 MiB. */
#include <dlfcn.h>
#include <stddef.h>
#include <sys/mman.h>

static volatile int calls;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void *mmap(void *place, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    static __typeof__(mmap) *next;
    if (!next)
        next = dlsym(RTLD_NEXT, "mmap");
    void *start = next(place, size, protection, flags, descriptor, offset);
    calls++; /* so that the call above is no jump */
    return start;
}

int main(void)
{
    return mmap(NULL, 3 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}
