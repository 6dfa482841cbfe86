/* Times a dispatcher's calls, in CPU nanoseconds each. The threads share the work, and repeat in random
 * order. usage: xpti_calls LIBRARY COUNT THREADS */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "format/xpti_abi.h"
#include "timing.h"

#define POINTER(result, name, parameters) static result(*name) parameters;
XPTI_ENTRY_POINTS(POINTER)

enum { FILES = 100, HOT_CALLS = 400000, NOTIFICATIONS = 4000000, FINDS = 2000000, REPEATS = 200000 };

struct point {
    char string[32], name[32];
    const char *file;
    uint32_t line;
};

static struct point *points, *shuffled;
static uint64_t *visit_ids, *site_ids;
static size_t count, threads;
static uint8_t stream;
static pthread_barrier_t start;

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "failed: %s\n", what);
        _exit(1);
    }
}

static struct xpti_event *visit(const struct point *point, const void *address)
{
    struct xpti_payload payload = {
        .name = point->name,
        .source_file = point->file,
        .line_no = point->line,
        .column_no = 5,
        .code_ptr_va = address,
        .flags = XPTI_HAS_NAME | XPTI_HAS_FILE | XPTI_HAS_LINE | XPTI_HAS_COLUMN |
                 (address ? XPTI_HAS_ADDRESS : 0),
    };
    uint64_t instance;
    struct xpti_event *event =
        xptiMakeEvent(point->name, &payload, XPTI_EVENT_ALGORITHM, XPTI_ACTIVE, &instance);
    require(event, "make an event");
    return event;
}

static void add_string(const struct point *point)
{
    char *copy;
    require(xptiRegisterString(point->string, &copy) != XPTI_INVALID_ID, "register a string");
}

static void string_new(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        add_string(&points[i]);
}

static void string_repeat(size_t from, size_t to)
{
    for (size_t i = from, at = from % count; i < to; i++, at = at + 1 < count ? at + 1 : 0)
        add_string(&shuffled[at]);
}

static void event_new(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        visit(&points[i], NULL);
}

static void event_repeat(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        visit_ids[i] = visit(&shuffled[i], NULL)->unique_id;
}

static void find_all(const uint64_t *ids, size_t from, size_t to)
{
    for (size_t i = from, at = from % count; i < to; i++, at = at + 1 < count ? at + 1 : 0)
        require(xptiFindEvent(ids[at]), "find an event");
}

static void find(size_t from, size_t to)
{
    find_all(visit_ids, from, to);
}

static void find_site(size_t from, size_t to)
{
    find_all(site_ids, from, to);
}

static void hot(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        xptiReleaseEvent(visit(points, NULL));
}

static void hot_address(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        xptiReleaseEvent(visit(points, (const void *)hot_address));
}

static void ignore(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance,
                   const void *data)
{
    (void)type, (void)parent, (void)event, (void)instance, (void)data;
}

static void notify(size_t from, size_t to)
{
    struct xpti_event *event = visit(points, NULL);
    for (size_t i = from; i < to; i++)
        require(xptiNotifySubscribers(stream, XPTI_TASK_BEGIN, NULL, event, i, NULL) == XPTI_SUCCESS,
                "notify");
}

struct job {
    void (*work)(size_t from, size_t to);
    size_t calls, thread;
    pthread_t handle;
    double ns;
};

static double thread_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Threads contend only if each has a core of its own. */
static void take_core(size_t which)
{
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    which %= (size_t)CPU_COUNT(&cores);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && which-- != 0)
            CPU_CLR(core, &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    if (threads > 1)
        take_core(job->thread);
    pthread_barrier_wait(&start);
    double before = thread_ns();
    job->work(job->calls * job->thread / threads, job->calls * (job->thread + 1) / threads);
    job->ns = thread_ns() - before;
    return NULL;
}

static void measure(const char *name, void (*work)(size_t from, size_t to), size_t calls)
{
    struct job jobs[threads];
    double ns = 0;
    long before = status_kib("RssAnon");
    for (size_t i = 0; i < threads; i++) {
        jobs[i] = (struct job){work, calls, i};
        pthread_create(&jobs[i].handle, NULL, run_job, &jobs[i]);
    }
    for (size_t i = 0; i < threads; i++) {
        pthread_join(jobs[i].handle, NULL);
        ns += jobs[i].ns;
    }
    double bytes = (double)(status_kib("RssAnon") - before) * 1024;
    printf("%s %.2f %s_bytes %.1f\n", name, ns / (double)calls, name, bytes / (double)calls);
}

#define MEASURE(work, calls) measure(#work, work, calls)
#define SHUFFLE(array)                             \
    for (size_t i = 1; i < count; i++) {           \
        size_t other = (size_t)random() % (i + 1); \
        __typeof__(*(array)) kept = (array)[i];    \
        (array)[i] = (array)[other];               \
        (array)[other] = kept;                     \
    }

static void make_points(void)
{
    static char files[FILES][48];
    points = calloc(2 * count, sizeof *points);
    visit_ids = malloc(2 * count * sizeof *visit_ids);
    require(points && visit_ids, "allocate");
    memset(visit_ids, 1, 2 * count * sizeof *visit_ids);
    shuffled = points + count;
    site_ids = visit_ids + count;
    for (size_t i = 0; i < FILES; i++)
        snprintf(files[i], sizeof files[i], "/home/user/project/src/part%zu.cpp", i);
    for (size_t i = 0; i < count; i++) {
        points[i] = (struct point){.file = files[i % FILES], .line = (uint32_t)(i / FILES + 1)};
        snprintf(points[i].string, sizeof points[i].string, "some_string_%u", (unsigned)i);
        snprintf(points[i].name, sizeof points[i].name, "app::function_%u", (unsigned)i);
        shuffled[i] = points[i];
    }
    SHUFFLE(shuffled)
}

int main(int argc, char **argv)
{
    require(argc == 4, "usage: xpti_calls LIBRARY COUNT THREADS");
    void *library = dlopen(argv[1], RTLD_NOW);
    require(library, argv[1]);
#define BIND(result, name, parameters) require((name = dlsym(library, #name)), #name);
    XPTI_ENTRY_POINTS(BIND)
    count = strtoul(argv[2], NULL, 10);
    threads = strtoul(argv[3], NULL, 10);
    require(count && threads, "a count and threads");
    alarm(60); /* a table that is damaged by a race can also loop */
    pthread_barrier_init(&start, NULL, (unsigned)threads);
    make_points();
    xptiFrameworkInitialize();
    stream = xptiRegisterStream("bench");
    xptiRegisterCallback(stream, XPTI_TASK_BEGIN, ignore);
    xptiForceSetTraceEnabled(true);

    MEASURE(event_new, count);
    MEASURE(event_repeat, count);
    SHUFFLE(visit_ids)
    MEASURE(find, FINDS);
    for (size_t i = 0; i < count; i++)
        require(xptiFindEvent(site_ids[i] = xptiFindEvent(visit_ids[i])->payload->internal), "find a site");
    SHUFFLE(site_ids)
    MEASURE(find_site, FINDS);
    MEASURE(hot, HOT_CALLS);
    MEASURE(hot_address, HOT_CALLS);
    MEASURE(notify, NOTIFICATIONS);
    MEASURE(string_new, count);
    MEASURE(string_repeat, count < REPEATS ? REPEATS : count);
    fflush(stdout);
    _exit(0);
}
