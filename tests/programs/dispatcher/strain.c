/* The dispatcher with threads, forks, bad input and little memory. */
#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client.h"

enum { THREADS = 4, NAMES = 20000 };

static struct xpti_event *common, *events[THREADS][NAMES];
static uint32_t strings[THREADS][NAMES];
static uint64_t heard;
static bool stopping;

static void hear(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance,
                 const void *data)
{
    (void)type, (void)parent, (void)event, (void)data;
    __atomic_add_fetch(&heard, instance, __ATOMIC_RELAXED);
}

static void hear_once(uint16_t type, struct xpti_event *parent, struct xpti_event *event, uint64_t instance,
                      const void *data)
{
    (void)parent, (void)event, (void)instance, (void)data;
    xptiUnregisterCallback(xptiRegisterStream("shared"), type, hear_once);
}

static void in_threads(void *(*work)(void *), size_t count)
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < count; i++)
        EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void *add_the_same(void *argument)
{
    size_t thread = (size_t)argument;
    for (uint32_t i = 0; i < NAMES; i++) {
        char name[32], *copy;
        snprintf(name, sizeof name, "name%u", i);
        strings[thread][i] = xptiRegisterString(name, &copy);
        struct xpti_event *event = events[thread][i] = visit(payload_at(name, "a.cpp", i));
        EXPECT(strcmp(copy, name) == 0 && event->payload->name == copy);
        EXPECT(xptiFindEvent(event->payload->internal)->payload == event->payload);
        EXPECT(xptiLookupEvent(event->payload->internal) && xptiFindEvent(event->unique_id) == event);
        EXPECT(xptiAddMetadata(common, name, xptiRegisterObject(name, strlen(name), 1)) != XPTI_FAIL);
        uint8_t stream = xptiRegisterStream("shared");
        xptiRegisterCallback(stream, XPTI_SIGNAL, hear);
        xptiRegisterCallback(stream, XPTI_SIGNAL, hear_once);
        EXPECT(xptiNotifySubscribers(stream, XPTI_SIGNAL, NULL, event, 1, NULL) == XPTI_SUCCESS);
    }
    return NULL;
}

static void threads(void)
{
    xptiForceSetTraceEnabled(true);
    common = visit(payload_at("common", NULL, 0));
    in_threads(add_the_same, THREADS);
    for (size_t i = 0; i < NAMES; i++) {
        unsigned instances = 0;
        for (size_t thread = 0; thread < THREADS; thread++) {
            EXPECT(strings[thread][i] == strings[0][i] &&
                   events[thread][i]->payload == events[0][i]->payload);
            instances |= 1U << (events[thread][i]->instance_id - 1);
        }
        EXPECT(instances == (1U << THREADS) - 1);
    }
    size_t items = 0;
    for (const struct xpti_metadata_item *item = common->metadata.first; item; item = item->next, items++)
        EXPECT(strcmp(xptiLookupString(item->key), xptiLookupObject(item->value).data) == 0);
    EXPECT(items == NAMES && common->metadata.count == NAMES && heard == (uint64_t)THREADS * NAMES);
}

static void *make_some(void *unused)
{
    for (size_t i = 0; i < 1000; i++) {
        events[0][i] = visit(payload_at("f", "a.cpp", 1));
        EXPECT(events[0][i]->metadata.count == 0 && xptiLookupEvent(events[0][i]->unique_id));
        EXPECT(xptiAddMetadata(events[0][i], "one", 1) == 0 && xptiAddMetadata(events[0][i], "two", 2) == 0);
    }
    return unused;
}

/* Short threads make events, and another releases them. */
static void reuse(void)
{
    size_t settled = 0;
    for (int round = 0; round < 200; round++) {
        in_threads(make_some, 1);
        for (size_t i = 0; i < 1000; i++) {
            struct xpti_payload payload = payload_at("g", "a.cpp", 2);
            EXPECT(xptiRegisterPayload(&payload));
            xptiReleaseEvent(events[0][i]);
        }
        settled = round == 10 ? ittprof_xpti_memory() : settled;
    }
    EXPECT(settled > 1000 * sizeof(struct xpti_event) && settled < MIB && ittprof_xpti_memory() == settled);
}

/* Visits to one site, whose metadata differs from the last one's by ever so little. */
static void near_misses(void)
{
    static const char *const texts[] = {"ab", "ab", "abc", "ab", "ac", "a"};
    for (size_t i = 0; i < 2 * COUNT_OF(texts); i++) {
        const char *text = texts[i % COUNT_OF(texts)];
        uint8_t type = i == 1;
        struct xpti_event *event = visit(payload_at("f", "a.cpp", 1));
        EXPECT(xptiAddMetadata(event, text, xptiRegisterObject(text, strlen(text), type)) == XPTI_SUCCESS);
        struct xpti_object object = xptiLookupObject(event->metadata.first->value);
        EXPECT(strcmp(xptiLookupString(event->metadata.first->key), text) == 0);
        EXPECT(strcmp(object.data, text) == 0 && object.type == type);
    }
}

/* Uses a place more often than its IDs can count. */
static void wear(void)
{
    struct xpti_payload *payload = visit(payload_at("f", "a.cpp", 1))->payload;
    uint64_t first = 0, instance;
    for (uint32_t i = 0; i < (1 << 24) + 10; i++) {
        struct xpti_event *event = xptiMakeEvent("f", payload, 1, 1, &instance);
        EXPECT(event->unique_id != first && xptiFindEvent(event->unique_id) == event);
        first = first ? first : event->unique_id;
        xptiReleaseEvent(event);
    }
}

static void use_every_lock(const char *prefix, uint32_t from)
{
    for (uint32_t i = from; i < from + 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%u", prefix, i);
        struct xpti_event *event = visit(payload_at(name, "a.cpp", i));
        EXPECT(xptiAddMetadata(event, name, 1) == XPTI_SUCCESS);
        EXPECT(xptiRegisterCallback(1, XPTI_SIGNAL, hear) != XPTI_FAIL);
    }
}

static void *keep_busy(void *unused)
{
    for (uint32_t i = 0; !LOAD(stopping, RELAXED); i += 100)
        use_every_lock("thread", i % 50000);
    return unused;
}

static void use_while_forking(void)
{
    use_every_lock("handler", (uint32_t)getpid());
}

/* Runs before the dispatcher's constructor, so that the handler runs while the dispatcher's holds the locks.
 */
static void watch_forks(void)
{
    pthread_atfork(use_while_forking, NULL, NULL);
}
__attribute__((section(".preinit_array"), used)) static void (*const early)(void) = watch_forks;

static void forks(void)
{
    pthread_t busy;
    const struct xpti_event *before = visit(payload_at("before", NULL, 0));
    EXPECT(pthread_create(&busy, NULL, keep_busy, NULL) == 0);
    for (int i = 0; i < 40; i++) {
        int status = 1;
        pid_t child = fork();
        if (child == 0) {
            alarm(20);
            use_every_lock("child", 0);
            _exit(xptiFindEvent(before->unique_id) != before);
        }
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    STORE(stopping, true, RELAXED);
    pthread_join(busy, NULL);
}

static void unknown_ids(void)
{
    char *copy, filler[100] = "";
    uint32_t string = xptiRegisterString("string", &copy);
    int32_t object = xptiRegisterObject(filler, sizeof filler, 0);
    struct xpti_event *event = visit(payload_at("string", NULL, 0));
    uint64_t id = event->unique_id, site = event->payload->internal;
    for (uint32_t near = 0; near < 1 << 19; near++) {
        EXPECT(!!xptiLookupString(near) == (near == string) && !xptiLookupString(~near));
        EXPECT(!!xptiLookupObject((int32_t)near).size == (near == (uint32_t)object));
        EXPECT(!xptiFindEvent(near) && !xptiFindEvent(~(uint64_t)near) && !xptiFindEvent(id + 1 + near));
    }
    for (int bit = 0; bit < 64; bit++)
        for (int i = 0; i < 2; i++) {
            uint64_t other = (i ? site : id) ^ (uint64_t)1 << bit;
            EXPECT(!xptiFindEvent(other) && !xptiQueryPayloadByUID(other));
            EXPECT(!xptiLookupEvent(other) && !xptiLookupPayload(other));
        }
}

static void bad_input(void)
{
    char *copy;
    EXPECT(xptiRegisterString(NULL, &copy) == XPTI_INVALID_ID && !copy);
    EXPECT(xptiRegisterObject(NULL, 4, 0) == -1 && xptiRegisterObject("x", SIZE_MAX, 0) == -1);
    EXPECT(xptiRegisterObject("same", 4, 1) != xptiRegisterObject("same", 4, 2));
    EXPECT(xptiGetStashedTuple(&copy, NULL) == XPTI_INVALIDARG);
    EXPECT(!xptiMakeEvent("f", NULL, 1, 1, &(uint64_t){0}) && !xptiRegisterPayload(NULL));
    EXPECT(!xptiQueryPayload(NULL) && !xptiQueryMetadata(NULL));
    EXPECT(strcmp(visit(payload_at(NULL, NULL, 0))->payload->name, XPTI_UNKNOWN_NAME) == 0);

    struct xpti_event *event = visit(payload_at("f", NULL, 0)), duplicate = *event, blank = {0};
    xptiReleaseEvent(&duplicate);
    xptiReleaseEvent(&blank);
    EXPECT(xptiFindEvent(event->unique_id) == event);
    xptiReleaseEvent(event);
    xptiReleaseEvent(event);
    event = visit(payload_at("f", NULL, 0));
    EXPECT(event != visit(payload_at("f", NULL, 0)));
    EXPECT(xptiAddMetadata(&blank, "key", 1) == XPTI_INVALIDARG);
    struct xpti_interface *tracepoint = xptiCreateTracepoint("f", NULL, 0, 0, NULL);
    EXPECT(xptiDeleteTracepoint(tracepoint) == XPTI_SUCCESS);
    EXPECT(xptiDeleteTracepoint(tracepoint) == XPTI_INVALIDARG);

    xptiFrameworkFinalize(); /* before any xptiFrameworkInitialize */
    xptiForceSetTraceEnabled(true);
    for (int i = 2; i < 300; i++) {
        char name[32];
        snprintf(name, sizeof name, "name%d", i);
        EXPECT(xptiRegisterStream(name) == MIN(i, 255));
        EXPECT(xptiRegisterUserDefinedTracePoint(name, 0) >> 8 == MIN(i - 1, 255));
        EXPECT(xptiNotifySubscribers((uint8_t)i, UINT16_MAX, NULL, event, 1, NULL) == XPTI_SUCCESS);
    }
}

/* The last user's end silences the callbacks, and a later user starts afresh. */
static void restart(void)
{
    xptiForceSetTraceEnabled(true);
    for (int round = 0; round < 2; round++) {
        xptiFrameworkInitialize();
        xptiFrameworkInitialize();
        EXPECT(xptiRegisterCallback(1, XPTI_SIGNAL, hear) == XPTI_SUCCESS);
        xptiFrameworkFinalize();
        EXPECT(xptiCheckTraceEnabled(1, XPTI_SIGNAL));
        xptiFrameworkFinalize();
        EXPECT(!xptiCheckTraceEnabled(1, XPTI_SIGNAL) && !xptiCheckTraceEnabled(1, 0));
    }
}

static void large_object(void)
{
    enum { SIZE = 9 << 20 };
    static char data[SIZE];
    for (int i = 1; i < 3; i++) {
        memset(data, i, SIZE);
        struct xpti_object found = xptiLookupObject(xptiRegisterObject(data, SIZE, 0));
        EXPECT(found.size == SIZE && memcmp(found.data, data, SIZE) == 0);
        EXPECT(visit(payload_at("f", NULL, (uint32_t)i)));
    }
}

static void no_memory(void)
{
    const struct xpti_event *first = visit(payload_at("first", NULL, 0));
    EXPECT(setrlimit(RLIMIT_AS, &(struct rlimit){40 * MIB, 40 * MIB}) == 0);
    errno = 0;
    size_t events_refused = 0, strings_refused = 0;
    for (uint32_t i = 0; events_refused < 1000 || strings_refused < 1000; i++) {
        char name[32], *copy;
        snprintf(name, sizeof name, "name%u", i);
        EXPECT(ittprof_xpti_memory() < 40 * MIB);
        strings_refused += xptiRegisterString(name, &copy) == XPTI_INVALID_ID;
        const struct xpti_event *event = visit(payload_at(name, NULL, 0));
        EXPECT(!event || strcmp(event->payload->name, name) == 0);
        events_refused += !event;
        xptiCreateTracepoint("first", NULL, 0, 0, NULL);
    }
    EXPECT(errno == 0 && xptiFindEvent(first->unique_id) == first);
}

/* Says whether tracing is on, around a stream that subscribers may announce. */
static void announce(void)
{
    xptiInitialize("mine", 1, 2, "1.2");
    printf("enabled %d\n", xptiTraceEnabled());
    xptiFinalize("mine");
}

int main(int argc, char **argv)
{
    CASE(threads);
    CASE(reuse);
    CASE(near_misses);
    CASE(wear);
    CASE(forks);
    CASE(unknown_ids);
    CASE(bad_input);
    CASE(restart);
    CASE(large_object);
    CASE(no_memory);
    CASE(announce);
    return 2;
}
