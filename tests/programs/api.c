/* The rest of the API, one scenario for each area. tests/test_itt.py states the right results. */
#include <jitprofiling.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

#include "common.h"

#define ID(number) __itt_id_make(NULL, number)
#define PLACE(number) __itt_id_make((void *)(number), 0)

static void on_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Prints bounds on each task's duration by CLOCK_MONOTONIC, and ends as the argument says. */
static void durations(__itt_domain *d, char **arguments)
{
    tasks(d, "start", 1);
    for (long ms = 2; ms <= 200; ms *= 10) {
        char name[16];
        snprintf(name, sizeof name, "%ld", ms);
        __itt_string_handle *handle = S(name);
        uint64_t before = now();
        __itt_task_begin(d, __itt_null, __itt_null, handle);
        uint64_t begun = now();
        nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
        uint64_t ending = now();
        __itt_task_end(d);
        printf("%s %lu %lu\n", name, ending - begun, now() - before);
    }
    fflush(stdout);
    if (arguments[0])
        _Exit(0);
}

static void microsecond_clock(__itt_clock_info *info, void *base)
{
    *info = (__itt_clock_info){1000000, *(uint64_t *)base};
}

static __attribute__((noinline)) void traced_function(void)
{
    __asm__ volatile("");
}

static void *end_overlapped(void *d)
{
    __itt_task_end_overlapped((__itt_domain *)d, ID(2));
    return NULL;
}

static void forms(__itt_domain *d, char **arguments)
{
    uint64_t base = 5000;
    __itt_task_begin_fn(d, __itt_null, __itt_null, (void *)traced_function);
    __itt_task_end(d);
    __itt_clock_domain *clock = __itt_clock_domain_create(microsecond_clock, &base);
    __itt_task_begin_ex(d, clock, 5100, __itt_null, __itt_null, S("timed"));
    __itt_task_begin_fn_ex(d, clock, 5200, __itt_null, __itt_null, (void *)microsecond_clock);
    __itt_task_end_ex(d, clock, 5250);
    __itt_task_end_ex(d, clock, 5400);
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL); /* until those times have passed */
    base = 900000000;
    __itt_clock_domain_reset();
    __itt_task_begin_overlapped_ex(d, clock, base + 1000, ID(1), __itt_null, S("timed overlapped"));
    __itt_task_end_overlapped_ex(d, clock, base + 1700, ID(1));
    __itt_marker_ex(d, clock, base + 10, __itt_null, S("timed marker"), __itt_scope_global);

    __itt_task_begin_overlapped(d, ID(1), __itt_null, S("first"));
    __itt_task_begin_overlapped(d, ID(2), __itt_null, S("second"));
    __itt_formatted_metadata_add_overlapped(d, ID(1), S("size=%d"), 7);
    __itt_task_end_overlapped(d, ID(1));
    on_thread(end_overlapped, d);

    /* A region crosses a task's end. The API ignores the second begin. */
    BEGIN(d, "around");
    __itt_region_begin(d, ID(3), __itt_null, S("region"));
    __itt_region_begin(d, ID(3), __itt_null, S("ignored"));
    __itt_task_end(d);
    __itt_region_end(d, ID(3));
    __itt_frame_begin_v3(d, NULL);
    __itt_frame_begin_v3(d, NULL);
    __itt_frame_end_v3(d, NULL);

    __itt_event tick = __itt_event_create("tick and more", 4);
    CHECK(tick > 0);
    for (int i = 0; i < 2; i++)
        CHECK((__itt_event_start(tick)) == 0);
    CHECK((__itt_event_end(tick)) == 0);
    __itt_mark_type mark = __itt_mark_create("old mark");
    CHECK(mark != tick && (__itt_mark_global(mark, "why")) == 0 && (__itt_mark_global_off(mark)) == 0);
    CHECK((__itt_pt_region_create("a")) != (__itt_pt_region_create("b")));
}

static void *child_task(void *d)
{
    __itt_task_begin((__itt_domain *)d, PLACE(0x30), PLACE(0x10), S("far child"));
    __itt_task_end((__itt_domain *)d);
    return NULL;
}

/* Each round has four arrows, and uses the same ids again. */
static void flows(__itt_domain *d, char **arguments)
{
    for (int round = 0; round < 2; round++) {
        __itt_relation_add(d, PLACE(0x40), __itt_relation_is_dependent_on, PLACE(0x30));
        __itt_task_begin(d, PLACE(0x10), __itt_null, S("parent"));
        __itt_task_begin(d, PLACE(0x20), PLACE(0x10), S("near child"));
        __itt_task_end(d);
        __itt_task_end(d);
        on_thread(child_task, d);
        __itt_task_begin(d, PLACE(0x40), __itt_null, S("dependent"));
        __itt_relation_add_to_current(d, __itt_relation_is_continuation_of, PLACE(0x20));
        __itt_task_end(d);
        for (uintptr_t place = 0x10; place <= 0x40; place += 0x10)
            __itt_id_destroy(d, PLACE(place));
    }
}

static void *ignored_thread(void *d)
{
    __itt_thread_ignore();
    tasks(d, "ignored", 5);
    return NULL;
}

static void tracks(__itt_domain *d, char **arguments)
{
    __itt_track_group *group = __itt_track_group_create(S("device"), __itt_track_group_type_normal);
    __itt_track *track = __itt_track_create(group, S("queue"), __itt_track_type_normal);
    BEGIN(d, "host");
    __itt_set_track(track);
    BEGIN(d, "kernel");
    __itt_set_track(NULL);
    __itt_task_end(d);
    __itt_set_track(track);
    tasks(d, "inside kernel", 1);
    __itt_task_end(d);
    on_thread(ignored_thread, d);
}

static void *count_up(void *d)
{
    __itt_counter counter = __itt_counter_create("shared", "app");
    for (int i = 0; i < 5000; i++) {
        __itt_counter_inc_delta(counter, 3);
        __itt_counter_dec(counter);
        __itt_counter_inc_v3((__itt_domain *)d, S("by name"));
    }
    return NULL;
}

static void counters(__itt_domain *d, char **arguments)
{
    pthread_t threads[4];
    __itt_counter early = __itt_counter_create_typed("early", NULL, __itt_metadata_s32);
#ifndef OLDER_STATIC_PART
    __itt_context_metadata unit = {__itt_context_units, "apples"};
    __itt_bind_context_metadata_to_counter(early, 1, &unit);
#endif
    __itt_counter_set_value(early, &(int32_t){-4});
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, count_up, d);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    __itt_counter paused = __itt_counter_create("paused", "app");
    __itt_pause();
    __itt_counter_inc_delta(paused, 10);
    __itt_resume();
    __itt_counter_inc(paused);
}

static void *describe(void *d)
{
    __itt_metadata_str_add((__itt_domain *)d, ID(7), S("shape"), "from afar", (size_t)-1);
    return NULL;
}

static void metadata(__itt_domain *d, char **arguments)
{
    static char wide[3000];
    for (int i = 0; i < 5; i++) {
        BEGIN(d, "layer");
        __itt_metadata_str_add(d, __itt_null, S("shape"), i < 3 ? "2x2 and more" : "8x8", 3);
        __itt_formatted_metadata_add(d, S("kind=[%s] step=%d %.1f%%"), i % 2 ? "odd one" : "even", i, 0.5);
        tasks(d, "bare", 1);
        __itt_task_end(d);
    }
    __itt_task_begin(d, ID(7), __itt_null, S("layer"));
    on_thread(describe, d);
    __itt_task_end(d);
    BEGIN(d, "long");
    __itt_formatted_metadata_add(d, S("%s|%lu"), memset(wide, 'w', sizeof wide - 1), ~0UL);
    __itt_metadata_str_add_with_scope(d, __itt_scope_global, S("version"), "1.2", 3);
    __itt_task_end(d);
}

/* The stub that connects the static part drops the arguments. */
static void formatted_first(__itt_domain *d, char **arguments)
{
    __itt_formatted_metadata_add(d, S("%s %s %s %s %s %s"), "a", "b", "c", "d", "e", "f");
    __itt_formatted_metadata_add(d, S("%s"), "second");
}

static void *wait_for(void *lock)
{
    __itt_sync_prepare(lock);
    __itt_sync_prepare(lock);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    __itt_sync_acquired(lock);
    __itt_sync_releasing(lock);
    return NULL;
}

static void waits(__itt_domain *d, char **arguments)
{
    int lock, signal, stuck;
    __itt_sync_create(&lock, "mutex", "slow", __itt_attr_mutex);
    on_thread(wait_for, &lock);
    __itt_sync_destroy(&lock);
    __itt_sync_create(&lock, "mutex", "reborn", __itt_attr_mutex);
    __itt_sync_rename(&lock, "renamed");
    __itt_fsync_prepare(&lock);
    __itt_fsync_cancel(&lock);
    __itt_sync_acquired(&signal);
    __itt_sync_create(&stuck, "mutex", "stuck", __itt_attr_mutex);
    __itt_sync_prepare(&stuck);
}

static void heap(__itt_domain *d, char **arguments)
{
    __itt_heap_function pool = __itt_heap_function_create("pool", "app");
    void *first = (void *)0x1000, *second = (void *)0x2000;
    __itt_heap_allocate_begin(pool, 100, 0);
    __itt_heap_allocate_end(pool, &first, 100, 0);
    __itt_heap_reallocate_begin(pool, first, 300, 0);
    __itt_heap_reallocate_end(pool, first, &second, 300, 0);
    __itt_heap_free_begin(pool, second);
    __itt_heap_free_end(pool, second);
    __itt_suppress_push(0);
    __itt_suppress_pop();
}

static void call_at(__itt_domain *d, uintptr_t address)
{
    __itt_task_begin_fn(d, __itt_null, __itt_null, (void *)address);
    __itt_task_end(d);
}

/* Three methods and a module take turns at one address. */
static void jit(__itt_domain *d, char **arguments)
{
    char *code = (char *)0x70000;
    LineNumberInfo lines[] = {{8, 10}, {64, 11}};
    CHECK(iJIT_IsProfilingActive() == iJIT_SAMPLING_ON);
    iJIT_Method_Load one = {1, "one", code, 64, 2, lines, .source_file_name = "one.js"};
    iJIT_Method_Inline_Load inlined = {2, 1, "inlined", code + 8, 8};
    iJIT_Method_Load_V2 two = {3, "two", code, 64, .module_name = "engine"};
    iJIT_Method_Load_V3 three = {4, "three", code, 64};
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &one);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED, &inlined);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UPDATE, &one);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UPDATE_V2, &(iJIT_Method_Update){code, 4, iJIT_CT_CODE});
    call_at(d, 0x70000);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &one);
    call_at(d, 0x70000);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &two);
    call_at(d, 0x70000);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V3, &three);
    call_at(d, 0x70000);
    __itt_module_load(code, code + 4096, "/opt/loaded.so");
    call_at(d, 0x70000);
    __itt_module_unload(code);
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_SHUTDOWN, NULL);
}

/* Prints the flags of the domains. */
static void domains(__itt_domain *d, char **arguments)
{
    __itt_domain *early = __itt_domain_create("early");
    tasks(early, "early", 2);
    __itt_domain *late = __itt_domain_create("late"), *off = __itt_domain_create("off");
    printf("%d %d %d\n", d->flags, early->flags, late->flags);
    off->flags = 0;
    BEGIN(d, "outer");
    late->flags = 1;
    tasks(late, "late", 2);
    tasks(off, "off", 2);
    tasks(d, "inner", 2);
    __itt_task_end(d);
}

/* Spans of every kind cross the edges of a pause. */
static void pauses(__itt_domain *d, char **arguments)
{
    __itt_task_begin_overlapped(d, ID(1), __itt_null, S("ends in pause"));
    __itt_region_begin(d, ID(2), __itt_null, S("spans the pause"));
    __itt_pause_scoped(__itt_collection_scope_offload);
    tasks(d, "host", 1);
    __itt_pause_scoped(__itt_collection_scope_host);
    __itt_task_end_overlapped(d, ID(1));
    for (int i = 0; i < 100000; i++) {
        __itt_task_begin_overlapped(d, ID(9), __itt_null, S("hidden"));
        __itt_marker(d, __itt_null, S("hidden"), __itt_scope_task);
        __itt_task_end_overlapped(d, ID(9));
    }
    __itt_task_begin_overlapped(d, ID(3), __itt_null, S("hidden"));
    __itt_resume_scoped(__itt_collection_scope_all);
    __itt_task_end_overlapped(d, ID(3));
    __itt_region_end(d, ID(2));
    __itt_detach();
    __itt_resume();
    tasks(d, "detached", 1);
}

/* 24 odd calls, past the macros' own tests. */
static void odd(__itt_domain *d, char **arguments)
{
    uint64_t value = 1;
    int written = 0;
    BEGIN(d, "outer");
    __itt_task_begin_ptr(NULL, __itt_null, __itt_null, S("x"));
    __itt_task_end_ptr(NULL);
    __itt_task_begin(d, __itt_null, __itt_null, NULL);
    __itt_task_end(d);
    __itt_task_begin_fn(d, __itt_null, __itt_null, NULL);
    __itt_task_end(d);
    __itt_marker(d, __itt_null, NULL, (__itt_scope)99);
    __itt_frame_submit_v3(d, NULL, __itt_get_timestamp() + 1000000, __itt_get_timestamp());
    __itt_metadata_add(d, __itt_null, NULL, __itt_metadata_u64, 1, NULL);
    __itt_metadata_add(d, __itt_null, NULL, (__itt_metadata_type)77, 1, &value);
    __itt_metadata_str_add(d, __itt_null, NULL, NULL, 5);
    __itt_formatted_metadata_add(d, NULL, 1);
    __itt_formatted_metadata_add(d, S("oops %n"), &written);
    CHECK(!written && !(S(NULL)) && !(__itt_domain_create(NULL))->flags);
    __itt_counter_inc(NULL);
    __itt_counter_set_value(__itt_counter_create("c", "app"), NULL);
    __itt_counter_inc(__itt_counter_create_typed("real", "app", __itt_metadata_double));
    CHECK(!(__itt_counter_create_typed("bad", "app", (__itt_metadata_type)77)));
    __itt_histogram_submit(NULL, 1, &value, &value);
    CHECK((__itt_event_start(123456)) != 0);
    __itt_thread_set_name(NULL);
    CHECK(!(__itt_clock_domain_create(NULL, NULL)));
    __itt_heap_allocate_end(NULL, NULL, 1, 0);
    __itt_module_load_with_sections(NULL);
    iJIT_NotifyEvent((iJIT_JVM_EVENT)99, &value);
    __itt_sync_create(NULL, NULL, NULL, 0);
    __itt_task_end_overlapped(d, ID(404));
    __itt_region_end(d, ID(404));
    tasks(d, "inner", 1);
    __itt_task_end(d);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"durations", durations},
                                                {"forms", forms},
                                                {"flows", flows},
                                                {"tracks", tracks},
                                                {"counters", counters},
                                                {"metadata", metadata},
                                                {"formatted_first", formatted_first},
                                                {"waits", waits},
                                                {"heap", heap},
                                                {"jit", jit},
                                                {"domains", domains},
                                                {"pauses", pauses},
                                                {"odd", odd},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
