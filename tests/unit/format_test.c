#include "format/rate.h"
#include "format/record.h"
#include "unit.h"

static unsigned char bytes[RECORD_ROOM + 64];

static size_t put(const struct event *event, uint64_t delta)
{
    size_t size = record_put_short(bytes, event, delta);
    size = size ? size : record_put_long(bytes, event, delta);
    return size ? size : record_put_general(bytes, event, delta, false);
}

static void assert_round_trip(const struct event *event, uint64_t delta)
{
    struct event read;
    uint64_t read_delta;
    size_t size = put(event, delta);
    assert_ptr_equal(record_get(bytes, bytes + size, &read, &read_delta), bytes + size);
    assert_int_equal(read_delta, delta);
    assert_int_equal(read.type, event->type);
    assert_true(text_equal(read.data, event->data) && text_equal(read.more, event->more));
#define X(field) assert_int_equal(read.field, event->field);
    EVENT_FIELDS(X)
#undef X
    struct glance glance;
    assert_ptr_equal(record_pass(bytes, bytes + size, &glance), bytes + size);
    assert_true(glance.type == event->type && glance.delta == delta && glance.address == event->address);
    for (size_t cut = 1; cut < size; cut++) {
        assert_null(record_get(bytes, bytes + cut, &read, &read_delta));
        assert_null(record_pass(bytes, bytes + cut, &glance));
    }
}

TEST(tasks_take_the_smallest_form)
{
    assert_int_equal(put(&(struct event){REC_TASK_BEGIN, .domain = 15, .name = 4095}, 32767), 4);
    assert_int_equal(put(&(struct event){REC_TASK_BEGIN, .domain = 16, .name = 1}, 0), 8);
    assert_int_equal(put(&(struct event){REC_TASK_END}, 16383), 2);
    assert_int_equal(put(&(struct event){REC_TASK_END}, 16384), 4);
    for (int i = 0; i < 100000; i++) {
        assert_round_trip(
            &(struct event){REC_TASK_BEGIN, .domain = next_random() >> 30, .name = next_random() >> 20},
            next_random() >> 10);
        assert_round_trip(&(struct event){REC_TASK_END}, next_random());
    }
}

TEST(every_field_survives)
{
    static const char text[] = "some bytes\0and more";
    for (int i = 0; i < 20000; i++) {
        struct event event = {REC_METADATA, .data = {text, next_random() % sizeof text},
                              .more = {text, (size_t)i % 3}};
#define X(field) event.field = next_random() & 1 ? next_random() : 0;
        EVENT_FIELDS(X)
#undef X
        assert_round_trip(&event, next_random());
        assert_round_trip(&(struct event){REC_SYNC_PREPARE, .address = next_random()}, next_random());
    }
}

TEST(unknown_types_and_fields_are_skipped)
{
    unsigned char *end = bytes + store_word(bytes, GENERAL_TAG | 255U << 8, 2);
    end = varint_put(varint_put(end, 7), 1U << 2 | 1ULL << 50);
    end = varint_put(varint_put(end, 3), UINT64_MAX);
    struct event event;
    uint64_t delta;
    assert_ptr_equal(record_get(bytes, end, &event, &delta), end);
    assert_int_equal(event.domain, 3);
    assert_int_equal(event_info(&event)->action, DO_UNKNOWN);
}

TEST(rates_stay_in_their_range)
{
    uint32_t rate;
    assert_true(rate_parse("1", &rate) && rate == 1);
    assert_true(rate_parse("10000", &rate) && rate == RATE_LIMIT);
    static const char *const wrong[] = {"", "0", "10001", "5x", "-1", "4294967297", "-18446744073709551615"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(rate_parse(wrong[i], &rate));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_take_the_smallest_form), cmocka_unit_test(every_field_survives),
        cmocka_unit_test(unknown_types_and_fields_are_skipped), cmocka_unit_test(rates_stay_in_their_range)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
