/* Uses ittprof.h, and checks what it returns. What it records is checked by the tests. */
#include <errno.h>
#include <ittprof.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "spin.h"

#define FRAME __attribute__((noinline))
#define OPTIONS(...) (&(ittprof_options){sizeof(ittprof_options), __VA_ARGS__})

SPINNER(spin)
SPINNER(other_spin)

static ittprof_metric *bytes;
static volatile int rounds = 2;

FRAME ittprof_nodes inner(uint64_t increment, const ittprof_options *options)
{
    return ittprof_sample(bytes, ittprof_integer(increment), options);
}

FRAME ittprof_nodes outer(uint64_t increment, const ittprof_options *options)
{
    return inner(increment, options);
}

FRAME void two_places(ittprof_nodes *nodes)
{
    nodes[0] = ittprof_sample(NULL, ittprof_integer(0), NULL);
    nodes[1] = ittprof_sample(NULL, ittprof_integer(0), NULL);
}

FRAME void inactive(__itt_domain *domain, char **arguments)
{
    CHECK(!ittprof_active() && !bytes && !ittprof_sampling_enabled() && !outer(1, NULL).sample);
    CHECK(!ittprof_append_name(ITTPROF_ROOT, "x") && !ittprof_append_leaf(ITTPROF_ROOT, 1));
    CHECK(!ittprof_add(ITTPROF_ROOT, bytes, ittprof_integer(1)) && !ittprof_capture_creator(0));
    CHECK(!ittprof_set_creator(ITTPROF_ROOT));
    ittprof_edit_cpu_samples(NULL, NULL);
    ittprof_drop_sample();
}

FRAME void samples(__itt_domain *domain, char **arguments)
{
    ittprof_nodes same[2] = {0}, apart[2];
    errno = EDOM;
    for (int i = 0; i < rounds; i++)
        same[i] = outer(5, OPTIONS(.flags = ITTPROF_SYNCHRONOUS));
    CHECK(errno == EDOM && same[0].sample && same[0].sample == same[1].sample &&
          same[0].trace == same[1].trace);
    two_places(apart);
    CHECK(apart[0].sample != apart[1].sample && apart[0].trace == apart[1].trace && apart[0].trace);
    CHECK(outer(200, OPTIONS(.skip = 1, .flags = ITTPROF_NO_TIMELINE)).trace == 0);
    CHECK(outer(3000, OPTIONS(.skip = ~0U)).sample);
    BEGIN(domain, "task");
    inner(40000, NULL);
    __itt_task_end(domain);
}

FRAME void metrics(__itt_domain *domain, char **arguments)
{
    ittprof_metric *joules = ittprof_define_metric("energy", "J", ITTPROF_REAL);
    CHECK(joules && joules != bytes && joules == ittprof_define_metric("energy", "J", ITTPROF_REAL));
    CHECK(!ittprof_define_metric("energy", "J", ITTPROF_INTEGER) && !ittprof_define_metric(NULL, "", 0));
    CHECK(!ittprof_define_metric("cpu", "ns", ITTPROF_INTEGER));
    CHECK(ittprof_add(ittprof_sample(joules, ittprof_real(0.25), NULL).sample, joules, ittprof_real(1.5)));
}

FRAME void timestamps(__itt_domain *domain, char **arguments)
{
    inner(1, NULL);
    outer(2, OPTIONS(.time_ns = (uint64_t)((cpu_ms(CLOCK_MONOTONIC) + 1e6) * 1e6)));
}

FRAME void building(__itt_domain *domain, char **arguments)
{
    uintptr_t frames[] = {(uintptr_t)inner, (uintptr_t)outer};
    ittprof_node root = ittprof_append_name(ITTPROF_ROOT, "heap"),
                 path = ittprof_insert_path(root, frames, 2);
    CHECK(path && path == ittprof_append_leaf(ittprof_append_leaf(root, frames[1]), frames[0]));
    CHECK(path != ittprof_insert_path(ITTPROF_ROOT, frames, 2) && root == ittprof_insert_path(root, NULL, 0));
    CHECK(!ittprof_insert_path(0, frames, 2) && !ittprof_append_leaf(1ULL << 40, 1));
    CHECK(!ittprof_append_name(root, NULL) && !ittprof_add(path + 1000, bytes, ittprof_integer(1)));
    CHECK(ittprof_add(ittprof_append_name(path, "leaf"), bytes, ittprof_integer(7)));
    if (fork() == 0)
        _exit(!ittprof_add(path, bytes, ittprof_integer(9)));
    wait(NULL);
}

/* Each node is a run of its own, and none is recorded before the end. */
FRAME void chain(__itt_domain *domain, char **arguments)
{
    ittprof_node node = ITTPROF_ROOT;
    for (int i = 0; i < 300000; i++)
        node = ittprof_append_name(node, "link");
    CHECK(ittprof_add(node, bytes, ittprof_integer(1)));
}

enum { PATHS = 20000 };

static void *insert_all(void *result)
{
    for (uintptr_t i = 0; i < PATHS; i++) {
        uintptr_t frames[] = {1 + i % 7, 1 + i / 7 % 11, 1 + i / 77 % 13, 1 + i / 1001};
        ittprof_node node = ((ittprof_node *)result)[i] = ittprof_insert_path(ITTPROF_ROOT, frames, 4);
        ittprof_add(node, bytes, ittprof_integer(1));
    }
    return NULL;
}

static int by_value(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ittprof_node));
}

FRAME void racing(__itt_domain *domain, char **arguments)
{
    static ittprof_node nodes[4][PATHS];
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, insert_all, nodes[i]);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL) == 0 && memcmp(nodes[0], nodes[i], sizeof *nodes) == 0);
    qsort(nodes[0], PATHS, sizeof **nodes, by_value);
    for (int i = 1; i < PATHS; i++)
        CHECK(nodes[0][i] != nodes[0][i - 1]);
}

static void keep_innermost(ittprof_path *path, void *parent)
{
    path->count = 1;
    path->parent = *(ittprof_node *)parent;
}

static void drop(ittprof_path *path, void *unused)
{
    ittprof_drop_sample();
}

FRAME void editing(__itt_domain *domain, char **arguments)
{
    static ittprof_node parent, none;
    parent = ittprof_append_name(ITTPROF_ROOT, "edited");
    CHECK(!outer(1, OPTIONS(.editor = drop)).sample);
    CHECK(!outer(2, OPTIONS(.editor = keep_innermost, .argument = &none)).sample);
    CHECK(outer(4, OPTIONS(.editor = keep_innermost, .argument = &parent)).sample);
    ittprof_edit_cpu_samples(keep_innermost, &parent);
    spin(60);
    ittprof_edit_cpu_samples(drop, NULL);
    other_spin(60);
}

static _Thread_local int is_victim;

static void cancel_self(ittprof_path *path, void *went_on)
{
    if (is_victim)
        *(int *)went_on = pthread_cancel(pthread_self()) == 0;
}

static void *await_cancellation(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    *(volatile int *)&is_victim = 1;
    for (;;)
        __asm__ volatile("");
    return unused;
}

FRAME void cancelled(__itt_domain *domain, char **arguments)
{
    static int went_on;
    pthread_t thread;
    void *result;
    ittprof_edit_cpu_samples(cancel_self, &went_on);
    CHECK(pthread_create(&thread, NULL, await_cancellation, NULL) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED && went_on);
}

static volatile int alarms;

static void on_alarm(int signal, siginfo_t *info, void *context)
{
    alarms += ittprof_sample(bytes, ittprof_integer(1), OPTIONS(.context = context)).sample != 0;
}

FRAME void from_signals(__itt_domain *domain, char **arguments)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    while (alarms < 200)
        CHECK(outer(0, NULL).sample);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%d\n", alarms);
}

FRAME void switching(__itt_domain *domain, char **arguments)
{
    ittprof_node node = inner(1, NULL).sample;
    CHECK(ittprof_sampling_enabled());
    ittprof_disable_sampling();
    CHECK(!ittprof_sampling_enabled() && !outer(2, NULL).sample &&
          !ittprof_add(node, bytes, ittprof_integer(4)));
    other_spin(60);
    ittprof_enable_sampling();
    __itt_pause();
    CHECK(!ittprof_sampling_enabled() && !outer(8, NULL).sample);
    __itt_resume();
    CHECK(ittprof_add(node, bytes, ittprof_integer(16)));
    spin(60);
}

static void *worker(void *creator)
{
    CHECK(ittprof_set_creator(*(ittprof_node *)creator));
    inner(1, NULL);
    return NULL;
}

FRAME ittprof_node submit(void)
{
    return ittprof_capture_creator(0);
}

FRAME void creators(__itt_domain *domain, char **arguments)
{
    pthread_t thread;
    ittprof_node creator = submit();
    CHECK(pthread_create(&thread, NULL, worker, &creator) == 0 && pthread_join(thread, NULL) == 0);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"inactive", inactive},
                                                {"samples", samples},
                                                {"metrics", metrics},
                                                {"timestamps", timestamps},
                                                {"building", building},
                                                {"chain", chain},
                                                {"racing", racing},
                                                {"editing", editing},
                                                {"cancelled", cancelled},
                                                {"from_signals", from_signals},
                                                {"switching", switching},
                                                {"creators", creators},
                                                {0}};
    bytes = ittprof_define_metric("bytes", "B", ITTPROF_INTEGER);
    return run_scenario(scenarios, arguments);
}
