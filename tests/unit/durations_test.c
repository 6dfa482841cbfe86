#include <stdlib.h>

#include "analysis/durations.h"
#include "unit.h"

static int compare(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

TEST(percentiles_are_within_one_percent)
{
    static uint64_t values[20000];
    for (size_t count = 1; count <= COUNT_OF(values); count += 1 + count / 8) {
        struct durations durations = {};
        for (size_t i = 0; i < count; i++)
            durations_add(&durations, values[i] = next_random() >> (2 + count % 40));
        qsort(values, count, sizeof *values, compare);
        assert_int_equal(durations.min, values[0]);
        assert_int_equal(durations.max, values[count - 1]);
        for (unsigned percent = 1; percent <= 100; percent++) {
            uint64_t exact = values[(count * percent + 99) / 100 - 1],
                     margin = count <= EXACT_DURATIONS ? 0 : exact / 100;
            assert_in_range(durations_percentile(&durations, percent), exact - margin, exact + margin);
        }
        durations_free(&durations);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(percentiles_are_within_one_percent)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
