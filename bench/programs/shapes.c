/* Recordings of awkward shapes, made through ITT. */
#include <ittnotify.h>
#include <pthread.h>
#include <stdint.h>

#include "shapes.h"

enum { NAMES = 64 };

static __itt_domain *domain;
static __itt_string_handle *names[NAMES];

static __itt_id id_of(long number)
{
    return __itt_id_make(names, number + 1);
}

static void begin(long number)
{
    __itt_task_begin(domain, __itt_null, __itt_null, names[number % NAMES]);
}

static void plain(long number)
{
    begin(number);
    __itt_task_end(domain);
}

static void named(long number)
{
    __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(numbered(number)));
    __itt_task_end(domain);
}

static void deep(long number)
{
    begin(number);
    for (long i = 0; number == count - 1 && i < count; i++)
        __itt_task_end(domain);
}

static void *in_thread(void *number)
{
    __itt_thread_set_name(numbered(*(long *)number));
    plain(*(long *)number);
    return NULL;
}

static void threads(long number)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, in_thread, &number) != 0)
        abort();
    pthread_join(thread, NULL);
}

/* All are open at once, and end in the order of their begins. */
static void overlapped(long number)
{
    __itt_task_begin_overlapped(domain, id_of(number), __itt_null, names[number % NAMES]);
    for (long i = 0; number == count - 1 && i < count; i++)
        __itt_task_end_overlapped(domain, id_of(i));
}

/* A value of its own for each task, and as many keys on the task around them. */
static void metadata(long number)
{
    if (number == 0)
        begin(0);
    __itt_metadata_add(domain, __itt_null, __itt_string_handle_create(numbered(number)), __itt_metadata_s64,
                       1, &number);
    begin(number);
    __itt_metadata_str_add(domain, __itt_null, names[0], numbered(number), 0);
    __itt_task_end(domain);
    if (number == count - 1)
        __itt_task_end(domain);
}

/* Each task waits on an object of its own, and sets a counter of its own. */
static void objects(long number)
{
    uint64_t value = number;
    void *object = (void *)(uintptr_t)(8 * number + 8);
    begin(number);
    __itt_sync_prepare(object);
    __itt_sync_acquired(object);
    __itt_counter_set_value(__itt_counter_create(numbered(number), "bench"), &value);
    __itt_task_end(domain);
}

static void begin_described(long number)
{
    static __itt_counter counter;
    counter = counter ? counter : __itt_counter_create("items", "bench");
    __itt_task_begin(domain, id_of(number), number ? id_of(number - 1) : __itt_null, names[number % NAMES]);
    __itt_metadata_add(domain, __itt_null, names[0], __itt_metadata_s64, 1, &(long){number % 8});
    __itt_counter_inc(counter);
    __itt_marker(domain, __itt_null, names[1], __itt_scope_task);
}

/* Tasks with an id, a parent, metadata, a counter and a marker. */
static void described(long number)
{
    begin_described(number);
    __itt_task_end(domain);
}

/* The same with a lock. */
static void locking(long number)
{
    begin_described(number);
    __itt_sync_prepare(&count);
    __itt_sync_acquired(&count);
    __itt_sync_releasing(&count);
    __itt_task_end(domain);
}

static void in_nanoseconds(__itt_clock_info *clock, void *)
{
    *clock = (__itt_clock_info){.clock_freq = 1000000000};
}

/* By a clock of the program's own, they last from a nanosecond to over two minutes. */
static void lengths(long number)
{
    static __itt_clock_domain *clock;
    static unsigned long long now;
    clock = clock ? clock : __itt_clock_domain_create(in_nanoseconds, NULL);
    __itt_task_begin_ex(domain, clock, ++now, __itt_null, __itt_null, names[number % NAMES]);
    now += 1ULL << number % 38;
    __itt_task_end_ex(domain, clock, now);
}

int main(int given, char **arguments)
{
    static const struct shape shapes[] = {{"names", named},           {"deep", deep},
                                          {"threads", threads},       {"objects", objects},
                                          {"overlapped", overlapped}, {"metadata", metadata},
                                          {"described", described},   {"locking", locking},
                                          {"lengths", lengths},       {0}};
    domain = __itt_domain_create("bench");
    for (int i = 0; i < NAMES; i++) {
        char name[16];
        snprintf(name, sizeof name, "task_%d", i);
        names[i] = __itt_string_handle_create(name);
    }
    return make_shape(shapes, given, arguments);
}
