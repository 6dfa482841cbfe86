/* The cost of a call beside the floor.
 * usage: cost CALL COUNT [THREADS [THREADS_AT_ONCE]]
 * Built with -DPEER_LTTNG or with -DPEER_UFTRACE -finstrument-functions, a task is that tool's. */
#include <ittnotify.h>
#include <pthread.h>

#include "timing.h"

#ifdef PEER_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "lttng_tasks.h"
#endif

enum { NAMES = 64, THREAD_LIMIT = 2000 };

static __itt_domain *domain;
static __itt_string_handle *names[NAMES];
static long count;
static pthread_barrier_t together;

#define CALL(name, body)                   \
    static void name(void)                 \
    {                                      \
        for (long i = 0; i < count; i++) { \
            body;                          \
        }                                  \
    }

#if defined(PEER_LTTNG)
CALL(task, lttng_ust_tracepoint(bench, begin, (int)(i % NAMES)); lttng_ust_tracepoint(bench, end))
#elif defined(PEER_UFTRACE)
__attribute__((noinline)) void traced(void)
{
    __asm__ volatile("");
}
CALL(task, traced())
#else
CALL(task, __itt_task_begin(domain, __itt_null, __itt_null, names[i % NAMES]); __itt_task_end(domain))
#endif

static __itt_id ids[NAMES];
static __itt_counter counter;
static __itt_string_handle *format;

CALL(task_with_ids, __itt_task_begin(domain, ids[i % NAMES], ids[0], names[i % NAMES]);
     __itt_task_end(domain))
CALL(marker, __itt_marker(domain, __itt_null, names[i % NAMES], __itt_scope_task))
CALL(counter_inc, __itt_counter_inc(counter))
CALL(counter_set, uint64_t value = i % 1000; __itt_counter_set_value(counter, &value))
CALL(sync_call, i % 2 ? (__itt_sync_acquired(&count)) : (__itt_sync_prepare(&count)))
CALL(metadata, __itt_metadata_add(domain, __itt_null, names[0], __itt_metadata_u64, 1, &i))
CALL(metadata_string, __itt_metadata_str_add(domain, __itt_null, names[0], "mb16ic3oc16", 11))
CALL(formatted, __itt_formatted_metadata_add(domain, format, "jit:avx2,mb16_ic3oc16_ih32oh30kh3"))

static char (*texts)[24];
static long text_count;

CALL(new_name, __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create(texts[i]));
     __itt_task_end(domain))
CALL(known_name, __itt_string_handle_create(texts[i & (text_count - 1)]))

static void make_texts(long wanted, int create)
{
    texts = calloc(text_count = wanted, sizeof *texts);
    for (long i = 0; i < wanted; i++) {
        snprintf(texts[i], sizeof *texts, "request-%ld", i * 7919 % wanted);
        if (create)
            __itt_string_handle_create(texts[i]);
    }
}

static void *run(void *call)
{
    ((void (*)(void))call)();
    pthread_barrier_wait(&together);
    return NULL;
}

int main(int given, char **arguments)
{
    static const struct {
        const char *name;
        void (*call)(void);
    } calls[] = {{"task", task},
                 {"task_with_ids", task_with_ids},
                 {"marker", marker},
                 {"counter_inc", counter_inc},
                 {"counter_set", counter_set},
                 {"sync", sync_call},
                 {"metadata", metadata},
                 {"metadata_string", metadata_string},
                 {"formatted", formatted},
                 {"new_name", new_name},
                 {"known_of_1024", known_name},
                 {"known_of_1048576", known_name},
                 {0}};
    static pthread_t threads[THREAD_LIMIT];
    int chosen = 0, total = given > 3 ? atoi(arguments[3]) : 1,
        at_once = given > 4 ? atoi(arguments[4]) : total;
    while (given > 2 && calls[chosen].name && strcmp(calls[chosen].name, arguments[1]) != 0)
        chosen++;
    if (given < 3 || !calls[chosen].name || total < 1 || at_once < 1 || at_once > THREAD_LIMIT)
        return 2;
    count = atol(arguments[2]) / total;

    domain = __itt_domain_create("bench");
    for (int i = 0; i < NAMES; i++) {
        char name[16];
        snprintf(name, sizeof name, "task_%d", i);
        names[i] = __itt_string_handle_create(name);
        ids[i] = __itt_id_make(&names[i], i);
    }
    format = __itt_string_handle_create("%s");
    counter = __itt_counter_create("counter", "bench");
    __itt_thread_set_name("main"); /* loads the collector */
    if (calls[chosen].call == new_name)
        make_texts(count, 0);
    if (calls[chosen].call == known_name)
        make_texts(atol(arguments[1] + strlen("known_of_")), 1);

    double floor = floor_ns(), start = cpu_ns();
    pthread_barrier_init(&together, NULL, at_once);
    for (int done = 0; done < total; done += at_once) {
        for (int i = 0; i < at_once; i++)
            if (pthread_create(&threads[i], NULL, run, (void *)calls[chosen].call) != 0)
                return 2;
        for (int i = 0; i < at_once; i++)
            pthread_join(threads[i], NULL);
    }
    printf("floor_ns %.2f call_ns %.2f peak_kib %ld\n", floor, (cpu_ns() - start) / (double)(count * total),
           status_kib("VmHWM"));
    return 0;
}
