/* Makes too much of everything for one page: crowd PADDING [PART COUNT]... */
#include <ittprof.h>
#include <pthread.h>
#include <unistd.h>

#include "common.h"

static unsigned long random_below(unsigned long limit)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return (state >> 33) % limit;
}

/* The number, followed by `padding` of the character that costs a page the most. */
static const char *name_of(const char *kind, unsigned long number, size_t padding)
{
    static char name[4096];
    size_t length = (size_t)sprintf(name, "%s %lu", kind, number);
    memset(name + length, '<', padding);
    name[length + padding] = 0;
    return name;
}

static void names(__itt_domain *domain, long count, size_t padding)
{
    for (long i = 0; i < count; i++) {
        BEGIN(domain, name_of("request", i, padding));
        tasks(domain, "parse", 1);
        __itt_task_end(domain);
    }
}

static void nestings(__itt_domain *domain, long count, size_t padding)
{
    enum { NAMES = 16, DEPTH = 10 };
    __itt_string_handle *handles[NAMES];
    for (int i = 0; i < NAMES; i++)
        handles[i] = S(name_of("level", i, padding));
    for (long i = 0; i < count / DEPTH; i++) {
        for (int depth = 0; depth < DEPTH; depth++)
            __itt_task_begin(domain, __itt_null, __itt_null, handles[random_below(NAMES)]);
        for (int depth = 0; depth < DEPTH; depth++)
            __itt_task_end(domain);
    }
}

static void depth(__itt_domain *domain, long count, size_t padding)
{
    ittprof_node node = ITTPROF_ROOT;
    for (long i = 0; i < count; i++) {
        BEGIN(domain, "deeper");
        node = ittprof_append_name(node, name_of("descend", 0, padding));
    }
    ittprof_add(ittprof_append_name(node, "bottom"), ittprof_define_metric("dives", "", ITTPROF_INTEGER),
                ittprof_integer(1));
    for (long i = 0; i < count; i++)
        __itt_task_end(domain);
}

static void *work(void *domain)
{
    tasks(domain, "work", 10);
    return NULL;
}

static void *work_long(void *domain)
{
    __itt_thread_set_name("latecomer");
    BEGIN((__itt_domain *)domain, "long");
    usleep(200000);
    __itt_task_end(((__itt_domain *)domain));
    return NULL;
}

static void threads(__itt_domain *domain, long count, size_t padding)
{
    for (long i = 0; i <= count; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, i < count ? work : work_long, domain) == 0);
        pthread_join(thread, NULL);
    }
}

/* Random paths in 14 metrics. Every other one ends in "hot". */
static void calls(__itt_domain *domain, long count, size_t padding)
{
    for (long i = 0; i < count; i++) {
        ittprof_node node = ittprof_append_name(ITTPROF_ROOT, "main");
        for (unsigned long choices = 2; choices <= 4096; choices *= 3)
            node = ittprof_append_name(node, name_of("call", random_below(choices), padding));
        BEGIN(domain, name_of("phase", random_below(50), 0));
        ittprof_add(i % 2 ? ittprof_append_name(node, "hot") : node,
                    ittprof_define_metric(name_of("metric", random_below(14), 0), "", ITTPROF_INTEGER),
                    ittprof_integer(1 + random_below(1000)));
        __itt_task_end(domain);
    }
}

static void values(__itt_domain *domain, long count, size_t padding)
{
    for (long i = 0; i < count; i++) {
        double value = 1e9 / (double)(1 + random_below(1000000));
        const char *name = name_of("value", i % 1000, padding);
        char *object = (char *)domain + i % 1000;
        __itt_counter_set_value(__itt_counter_create_typed(name, "app", __itt_metadata_double), &value);
        __itt_metadata_str_add(domain, __itt_null, S(name), name, 0);
        __itt_sync_create(object, "lock", name, 0);
        __itt_sync_prepare(object);
        __itt_sync_acquired(object);
        __itt_sync_releasing(object);
    }
}

int main(int given, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(__itt_domain *domain, long count, size_t padding);
    } parts[] = {{"names", names},     {"nestings", nestings}, {"depth", depth},
                 {"threads", threads}, {"calls", calls},       {"values", values}};
    __itt_domain *domain = __itt_domain_create("app");
    for (int i = 2; i + 1 < given; i += 2)
        for (size_t part = 0; part < sizeof parts / sizeof *parts; part++)
            if (strcmp(arguments[i], parts[part].name) == 0)
                parts[part].run(domain, atol(arguments[i + 1]), atol(arguments[1]));
    return 0;
}
