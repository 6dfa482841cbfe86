/* Makes the XPTI calls that its standard input lists, one on each line, with tabs between the words.
 * Events live in numbered slots, and slot 0 stays NULL. An empty word is a NULL string. */
#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "subscriber/proxy.h"

static struct xpti_event *events[1024];
static uint8_t stream;
static pthread_barrier_t together;

static unsigned long number(const char *word)
{
    return word ? strtoul(word, NULL, 0) : 0;
}

static void notify(unsigned long type, struct xpti_event *event, uint64_t instance, const void *data)
{
    if (proxy.xptiCheckTraceEnabled(stream, (uint16_t)type))
        proxy.xptiNotifySubscribers(stream, (uint16_t)type, NULL, event, instance, data);
}

/* As SYCL does, it makes an event for each submission while anyone listens, and releases none. */
static void *submit(void *count)
{
    static uint64_t serials;
    pthread_barrier_wait(&together);
    for (size_t i = 0; i < (size_t)count && proxy.xptiCheckTraceEnabled(stream, XPTI_TASK_BEGIN); i++) {
        struct xpti_event *event = proxy_event("work", "job.cpp", 1, XPTI_EVENT_GRAPH);
        uint64_t serial = __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED);
        proxy_describe(event, "serial", &serial, sizeof serial, XPTI_VALUE_UNSIGNED);
        notify(XPTI_TASK_BEGIN, event, 1, NULL);
        notify(XPTI_TASK_END, event, 1, NULL);
    }
    return NULL;
}

static void submit_on_threads(size_t threads, size_t count)
{
    pthread_t others[16];
    pthread_barrier_init(&together, NULL, (unsigned)threads);
    for (size_t i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, submit, (void *)count);
    submit((void *)count);
    for (size_t i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    pthread_barrier_destroy(&together);
}

static void describe(struct xpti_event *event, const char *key, uint8_t type, const char *hex)
{
    unsigned char bytes[4096];
    size_t size = 0;
    for (; hex && hex[2 * size]; size++)
        bytes[size] = (unsigned char)strtoul((char[]){hex[2 * size], hex[2 * size + 1], 0}, NULL, 16);
    proxy_describe(event, key, bytes, size, type);
}

static void add_strings(unsigned long count)
{
    for (unsigned long i = 0; i < count; i++) {
        char text[32], *copy;
        snprintf(text, sizeof text, "string%lu", i);
        proxy.xptiRegisterString(text, &copy);
    }
}

static void *perform(void *line)
{
    char **words = line;
    const char *verb = words[0];
    unsigned long first = number(words[1]), second = number(words[2]), third = number(words[3]);
    struct xpti_event **slot = &events[first % 1024];
    struct rusage usage;
    pthread_t other;
    if (strcmp(verb, "stream") == 0) {
        CHECK(proxy_connect());
        stream = proxy_stream(words[1]);
    } else if (strcmp(verb, "finalize") == 0) {
        proxy.xptiFinalize(words[1]);
    } else if (strcmp(verb, "event") == 0) {
        CHECK(*slot =
                  proxy_event(words[2], words[3], (uint32_t)number(words[4]), (uint16_t)number(words[5])));
    } else if (strcmp(verb, "release") == 0) {
        proxy.xptiReleaseEvent(*slot);
    } else if (strcmp(verb, "describe") == 0) {
        describe(*slot, words[2], (uint8_t)third, words[4]);
    } else if (strcmp(verb, "join") == 0) {
        (*slot)->source_id = events[second]->unique_id;
        (*slot)->target_id = events[third]->unique_id;
    } else if (strcmp(verb, "notify") == 0) {
        errno = EDOM;
        notify(second, *slot, third, words[4]);
        CHECK(errno == EDOM);
    } else if (strcmp(verb, "custom") == 0) {
        notify(proxy.xptiRegisterUserDefinedTracePoint(words[3], (uint8_t)second), *slot, 0, NULL);
    } else if (strcmp(verb, "signal") == 0) {
        notify(XPTI_SIGNAL, *slot, 1, (void *)second);
    } else if (strcmp(verb, "memory") == 0) {
        notify(first, NULL, 1, &(struct xpti_allocation){second, second + 8, third});
    } else if (strcmp(verb, "buffer") == 0) {
        notify(XPTI_BUFFER_CONSTRUCT, *slot, 1,
               &(struct xpti_buffer){7, 0, "float", 4, 2, {second, third, 1}});
    } else if (strcmp(verb, "submit") == 0) {
        submit_on_threads(first, second);
    } else if (strcmp(verb, "strings") == 0) {
        add_strings(first);
    } else if (strcmp(verb, "status") == 0) {
        getrusage(RUSAGE_SELF, &usage);
        printf("%d %ld\n", proxy.xptiTraceEnabled(), usage.ru_maxrss);
    } else if (strcmp(verb, "aside") == 0) {
        pthread_create(&other, NULL, perform, words + 1);
        pthread_join(other, NULL);
    } else if (strcmp(verb, "fork") == 0) { /* the child does the rest first */
        CHECK(!fork() || wait(NULL) > 0);
    } else if (strcmp(verb, "sleep") == 0) {
        usleep((useconds_t)first * 1000);
    } else if (strcmp(verb, "load") == 0) {
        CHECK(dlopen(words[1], RTLD_LAZY));
    } else if (strcmp(verb, "begin") == 0) {
        BEGIN(__itt_domain_create("app"), words[1]);
    } else if (strcmp(verb, "end") == 0) {
        __itt_task_end(__itt_domain_create("app"));
    } else if (strcmp(verb, "pause") == 0) {
        __itt_pause();
    } else {
        CHECK(strcmp(verb, "resume") == 0);
        __itt_resume();
    }
    return NULL;
}

int main(void)
{
    static char script[1 << 20];
    char *rest = script;
    CHECK(fread(script, 1, sizeof script, stdin) < sizeof script);
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *words[16] = {0};
        for (int i = 0; line && i < 8; i++)
            words[i] = *line == '\t' || !*line ? (strsep(&line, "\t"), NULL) : strsep(&line, "\t");
        if (words[0])
            perform(words);
    }
    return 0;
}
