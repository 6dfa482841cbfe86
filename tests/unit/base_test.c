#include <stdio.h>

#include "base/map.h"
#include "base/parse.h"
#include "base/put.h"
#include "unit.h"

static char buffer[256];

#define assert_put(call, expected) (*(call) = 0, assert_string_equal(buffer, expected))

TEST(numbers_print_as_printf_does)
{
    char expected[64];
    struct memo memo = {};
    for (int i = 0; i < 200000; i++) {
        uint64_t value = i < 100000 ? (uint64_t)i * 1009 : next_random();
        snprintf(expected, sizeof expected, "%lu", value);
        assert_put(put_unsigned(buffer, value), expected);
        snprintf(expected, sizeof expected, "%ld", -(int64_t)(value / 2));
        assert_put(put_signed(buffer, -(int64_t)(value / 2)), expected);
        snprintf(expected, sizeof expected, "0x%lx", value);
        assert_put(put_hex(buffer, value), expected);
        snprintf(expected, sizeof expected, "%lu.%03lu", value / 2 / 1000, value / 2 % 1000);
        assert_put(put_microseconds(buffer, (int64_t)(value / 2)), expected);
        assert_put(put_timestamp(buffer, (int64_t)(value / 2), &memo), expected);
    }
    assert_put(put_unsigned(buffer, UINT64_MAX), "18446744073709551615");
    assert_put(put_microseconds(buffer, -5), "-0.005");
}

TEST(reals_read_back)
{
    assert_put(put_real(buffer, 2.5, false), "2.500000");
    assert_put(put_real(buffer, 0.1F, true), "0.100000");
    assert_put(put_real(buffer, 1e-9, false), "1e-09");
    assert_put(put_real(buffer, 1e300, false), "1e+300");
    assert_put(put_real(buffer, 0.1 + 0.2, false), "0.30000000000000004");
    assert_put(put_real(buffer, -0.0, false), "-0.000000");
    assert_put(put_real(buffer, 1.0000001, false), "1.0000001");
    for (int i = 0; i < 20000; i++) {
        char expected[64];
        double millionths = (double)(next_random() % 4000000000000000) / (i % 2 ? 1e6 : -1e6);
        snprintf(expected, sizeof expected, "%f", millionths);
        assert_put(put_real(buffer, millionths, false), expected);
    }
}

TEST(text_is_escaped)
{
    assert_put(put_json(buffer, TEXT("a\"b\\c\n\x7f\xc2\x9b\xc3\xa9")),
               "a\\\"b\\\\c\\u000a\\u007f\\u009b\xc3\xa9");
    /* A surrogate, an overlong form, a code point past the last, and a sequence cut short. */
    assert_put(put_json(buffer, TEXT("\xed\xa0\x80")), "\\ufffd\\ufffd\\ufffd");
    assert_put(put_json(buffer, TEXT("\xc0\xaf")), "\\ufffd\\ufffd");
    assert_put(put_json(buffer, TEXT("\xf4\x90\x80\x80")), "\\ufffd\\ufffd\\ufffd\\ufffd");
    assert_put(put_json(buffer, (struct text){"\xe2\x82\xac", 2}), "\\ufffd\\ufffd");
    assert_put(put_printable(buffer, TEXT("C:\\new \\x41 \x1b\xc2\x9b\xe9")),
               "C:\\new \\x5cx41 \\x1b\\xc2\\x9b\\xe9");
}

TEST(any_byte_is_noticed_at_any_place)
{
    char text[24], expected[64];
    for (size_t length = 1; length <= sizeof text; length++)
        for (size_t place = 0; place < length; place++)
            for (int byte = 0; byte < 256; byte++) {
                memset(text, 'a', length);
                text[place] = (char)byte;
                char *end = put_json(put_bytes(expected, text, place), (struct text){text + place, 1});
                *put_bytes(end, text + place + 1, length - place - 1) = 0;
                assert_put(put_json(buffer, (struct text){text, length}), expected);
            }
}

TEST(values_parse_as_typed)
{
    static const struct {
        bool (*parse)(const char *text, uint64_t *value);
        const char *text;
        uint64_t value;
    } good[] = {
        {parse_size, "4096", 4096},
        {parse_size, "10MB", 10000000},
        {parse_size, " 1.5 GiB ", 3ULL << 29},
        {parse_size, "64k", 65536},
        {parse_duration, "1.5s", 1500000000},
        {parse_duration, ".1", 100000000},
        {parse_duration, "20 MS", 20000000},
        {parse_duration, "3µs", 3000},
        {parse_duration, "2min", 120000000000},
    };
    uint64_t value;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(good[i].parse(good[i].text, &value));
        assert_int_equal(value, good[i].value);
    }
    static const char *const bad[] = {
        "", "MB", "-1", "1.2.3", "1,5", "10 parsecs", "99999999999999999999", "9999999999T"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_size(bad[i], &value));

    bool on;
    assert_true(parse_switch("True", &on) && on);
    assert_true(parse_switch("2", &on) && on);
    assert_true(parse_switch("OFF", &on) && !on);
    assert_true(parse_switch("00", &on) && !on);
    assert_false(parse_switch("maybe", &on));
}

TEST(globs_match)
{
    assert_true(glob_matches(TEXT("a*b*c"), TEXT("a-b-b-c")));
    assert_true(glob_matches(TEXT("caf?"), TEXT("café")));
    assert_true(glob_matches(TEXT("operator[]"), TEXT("operator[]")));
    assert_false(glob_matches(TEXT("a*b"), TEXT("a-b-c")));
    assert_true(globs_choose("tbb*, app", TEXT("app")));
    assert_false(globs_choose("tbb*,!tbb.flow", TEXT("tbb.flow")));
    assert_true(globs_choose("!tbb*", TEXT("app")));
    assert_false(globs_choose("tbb*", TEXT("app")));
}

TEST(a_map_agrees_with_an_array)
{
    struct item {
        uint64_t key, value;
    };
    static uint64_t model[997];
    struct map map = MAP_OF(struct item);
    for (uint64_t step = 1; step < 200000; step++) {
        uint64_t key = (next_random() + step * step) % COUNT_OF(model);
        struct item *item = map_find(&map, &key);
        assert_int_equal(item ? item->value : 0, model[key]);
        if (item && step % 3) {
            map_remove(&map, item);
            model[key] = 0;
        } else {
            model[key] = ((struct item *)map_get(&map, &key))->value = step;
        }
    }
    map_clear(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_print_as_printf_does),
        cmocka_unit_test(reals_read_back),
        cmocka_unit_test(text_is_escaped),
        cmocka_unit_test(values_parse_as_typed),
        cmocka_unit_test(globs_match),
        cmocka_unit_test(any_byte_is_noticed_at_any_place),
        cmocka_unit_test(a_map_agrees_with_an_array),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
