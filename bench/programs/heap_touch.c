/* Touches 256 MiB in small pages, and prints the nanoseconds of CPU time that a page took. */
#include <sys/mman.h>

#include "timing.h"

int main(void)
{
    enum { PAGE = 4096, PAGES = 65536 };
    const size_t size = (size_t)PAGES * PAGE;
    char *array = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(array, size, MADV_NOHUGEPAGE);
    double start = cpu_ns();
    for (size_t at = 0; at < size; at += PAGE)
        array[at] = 1;
    printf("page %f\n", (cpu_ns() - start) / PAGES);
}
