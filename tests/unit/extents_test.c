#include "reader/extents.h"
#include "unit.h"

enum { SPACE = 4000, LONGEST = 24, STEPS = 200000 };

/* The model is the owner of each byte. */
static void disown(struct extent **owners, const struct extent *extent)
{
    for (uint64_t at = extent->start; at < extent->end; at++)
        owners[at] = nullptr;
}

TEST(finds_the_first_extent_in_a_range)
{
    static struct extent *owners[SPACE + LONGEST];
    struct extents extents = {};
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        uint64_t start = (uint64_t)rand_r(&seed) % SPACE, end = start + (uint64_t)rand_r(&seed) % LONGEST;
        struct extent *first = nullptr;
        for (uint64_t at = start; at < end && !first; at++)
            first = owners[at];
        assert_ptr_equal(extents_find(&extents, LAYER_HEAP, start, end), first);
        if (first && step % 2) {
            disown(owners, first);
            extents_remove(&extents, first);
            continue;
        }
        struct extent *added = extents_add(&extents, &(struct extent){start, end, .layer = LAYER_HEAP});
        for (uint64_t at = start; at < end; at++) {
            if (owners[at])
                disown(owners, owners[at]);
            owners[at] = added;
        }
    }
    extents_free(&extents);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_the_first_extent_in_a_range)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
