#include "recorder/arena.h"

#include "base/memory.h"
#include "os/pages.h"

enum { LINE_BITS = 6, SIZE_CLASSES = 9, LARGEST_CLASS = 1 << (LINE_BITS + SIZE_CLASSES - 1) };

struct slab {
    size_t size, used;
};

static struct slab *image_slab, *lasting_slab;
static void *(*image_pages)(size_t size);
static void *free_lists[SIZE_CLASSES];

/* Another thread may fork at any point in here, so the child must be able to go on from each store. */
static void *carve(struct slab **current, size_t size, void *(*get_pages)(size_t))
{
    struct slab *slab = *current;
    if (!slab || size > slab->size - slab->used) {
        size_t start = 1U << LINE_BITS, grown = slab ? MIN(2 * slab->size, 8 * MIB) : 64 * KIB;
        size_t total = MAX(grown, start + size);
        if (!(slab = get_pages(total)))
            return nullptr;
        *slab = (struct slab){total, start};
        if (total == grown)
            STORE(*current, slab, RELEASE);
    }
    slab->used += size;
    return (char *)slab + slab->used - size;
}

void *memory_forever(size_t size)
{
    return carve(&lasting_slab, round_up(size, 16), pages_get);
}

void memory_start(bool wiped)
{
    image_pages = wiped ? pages_get_unforked : pages_get;
    image_slab = nullptr;
    memset(free_lists, 0, sizeof free_lists);
}

/* Powers of two from a cache line up, so that two threads never share a line. */
static unsigned size_class(size_t size)
{
    return size <= 1U << LINE_BITS ? 0 : 64U - (unsigned)__builtin_clzll(size - 1) - LINE_BITS;
}

void *memory_get(size_t size)
{
    if (size > LARGEST_CLASS)
        return image_pages(size);
    unsigned class = size_class(size);
    void **memory = free_lists[class];
    if (!memory)
        return carve(&image_slab, (size_t)1 << (LINE_BITS + class), image_pages);
    free_lists[class] = *memory;
    return memset(memory, 0, size);
}

void memory_put(void *memory, size_t size)
{
    if (size > LARGEST_CLASS) {
        pages_put(memory, size);
        return;
    }
    *(void **)memory = free_lists[size_class(size)];
    free_lists[size_class(size)] = memory;
}
