/* A program with an allocator of its own linked in, which maps 4 MiB. */
#include <stddef.h>
#include <sys/mman.h>

static char *next;

void *malloc(size_t size)
{
    if (!next)
        next = mmap(NULL, 4 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size = (size + 15) / 16 * 16;
    return (next += size) - size;
}

void free(void *block)
{
    (void)block;
}

int main(void)
{
    return !malloc(100);
}
