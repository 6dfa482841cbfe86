#include "host/pool.h"
#include "host/sort.h"
#include "unit.h"

struct row {
    struct sort_key key;
    size_t serial;
};

static struct sort_key key_of(const void *row)
{
    return ((const struct row *)row)->key;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = ORDER(a->key.number, b->key.number);
    order = order ? order : text_compare(a->key.texts[0], b->key.texts[0]);
    order = order ? order : text_compare(a->key.texts[1], b->key.texts[1]);
    return order ? order : ORDER(b->serial, a->serial);
}

/* Of zeros and high bytes, after a shared start that may be longer than the sort looks. */
static const struct text *any_text(struct pool *pool, size_t start, unsigned *seed)
{
    char bytes[512] = {};
    size_t length = start + (size_t)rand_r(seed) % 16;
    for (size_t i = start; i < length; i++)
        bytes[i] = rand_r(seed) % 4 ? 0 : (char)0xf0;
    return pool_intern(pool, (struct text){bytes, length});
}

static void order_is_that_of_qsort(void **)
{
    static const size_t counts[] = {0, 1, 7, 60, 5000}, starts[] = {0, 6, 14, 400};
    struct pool pool = {};
    unsigned seed = 1;
    for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(starts); i++) {
        size_t count = counts[i / COUNT_OF(starts)], start = starts[i % COUNT_OF(starts)];
        struct row *rows = memory_get(2 * count * sizeof *rows), *expected = rows + count;
        for (size_t row = 0; row < count; row++)
            rows[row] = expected[row] = (struct row){
                {1ULL << rand_r(&seed) % 3 * 31, {any_text(&pool, start, &seed), any_text(&pool, 0, &seed)}},
                row};
        qsort(expected, count, sizeof *rows, compare_rows);
        sort_by_keys(rows, count, sizeof *rows, key_of, compare_rows);
        for (size_t row = 0; row < count; row++)
            assert_int_equal(rows[row].serial, expected[row].serial);
        free(rows);
    }
    pool_clear(&pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(order_is_that_of_qsort)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
