/* The tracepoints of ittprof.h. It checks what the calls return, and prints IDs. */
#include <errno.h>
#include <ittprof.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

#define MAKE(...) ittprof_make_tracepoint(&(ittprof_site){__VA_ARGS__})

static void visit(const ittprof_tracepoint *tracepoint, int count)
{
    for (int i = 0; i < count; i++) {
        ittprof_begin(tracepoint);
        ittprof_end(tracepoint);
    }
}

static void inactive(__itt_domain *domain, char **arguments)
{
    (void)domain, (void)arguments;
    CHECK(!MAKE("name") && !ITTPROF_HERE("name") && !ittprof_find_tracepoint(1) &&
          !ittprof_tracepoint_id(NULL));
    CHECK(!ittprof_tracepoint_site(NULL).name);
    visit(NULL, 1);
}

/* Each differs from the first in one part, and is visited once more than the one before. */
static void sites(__itt_domain *domain, char **arguments)
{
    (void)domain, (void)arguments;
    const ittprof_site all[] = {{"solve", "a.c", 10, 1},
                                {"solve", "b.c", 10, 1},
                                {"solve", "a.c", 11, 1},
                                {"solve", "a.c", 10, 2},
                                {"other", "a.c", 10, 1},
                                {"solve", "a.c", 10, 1, (const void *)sites},
                                {"solve", "a.c", 10, 1, (const void *)inactive},
                                {"solve", "a.c", 10, 1, NULL, "main"},
                                {"solve"},
                                {NULL, "a.c", 10},
                                {.address = (const void *)sites}};
    errno = EDOM;
    for (int i = 0; i < (int)(sizeof all / sizeof *all); i++) {
        const ittprof_tracepoint *made = ittprof_make_tracepoint(&all[i]);
        ittprof_site kept = ittprof_tracepoint_site(made);
        CHECK(made && made == ittprof_make_tracepoint(&all[i]) &&
              made == ittprof_find_tracepoint(ittprof_tracepoint_id(made)));
        CHECK(strcmp(kept.name, all[i].name ? all[i].name : "") == 0 && kept.name != all[i].name);
        CHECK(strcmp(kept.file, all[i].file ? all[i].file : "") == 0 && kept.line == all[i].line &&
              kept.column == all[i].column);
        visit(made, i + 1);
        CHECK(errno == EDOM);
        printf("0x%016lx\n", ittprof_tracepoint_id(made));
        errno = EDOM;
    }
    CHECK(!MAKE(NULL) && !MAKE("", "") && !ittprof_make_tracepoint(NULL) && !ittprof_find_tracepoint(0) &&
          !ittprof_find_tracepoint(UINT64_MAX));
}

/* XXH3 multiplies the second word by the first XOR its secret's, which is zero here. */
static void collide(__itt_domain *domain, char **arguments)
{
    (void)domain, (void)arguments;
    const char *names[] = {"\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe"
                           "site-one"
                           "sixteen-the-same",
                           "\xb8\xfe\x6c\x39\x23\xa4\x4b\xbe"
                           "site-two"
                           "sixteen-the-same"};
    int first = atoi(arguments[0]);
    for (int i = 0; i < 4; i++) {
        const ittprof_tracepoint *made = MAKE(names[(first + i) % 2]);
        CHECK(made == ittprof_find_tracepoint(ittprof_tracepoint_id(made)));
        visit(made, 1 + (first + i) % 2);
        printf("0x%016lx\n", ittprof_tracepoint_id(made));
    }
}

static void nested(__itt_domain *domain, char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 3; i++) {
        const ittprof_tracepoint *here = ITTPROF_HERE("outer");
        ittprof_begin(here);
        BEGIN(domain, "middle");
        visit(ITTPROF_HERE("inner"), 2);
        __itt_task_end(domain);
        ittprof_end(here);
    }
}

static void forked(__itt_domain *domain, char **arguments)
{
    (void)domain, (void)arguments;
    const ittprof_tracepoint *early = MAKE("early", "a.c", 1);
    pid_t child = fork();
    visit(early, 1);
    visit(MAKE("late", "a.c", 2), 1);
    CHECK(!child || wait(NULL) == child);
}

static void *make_many(void *count)
{
    uint64_t first = ittprof_tracepoint_id(MAKE("step", "many.c", 1));
    for (uint32_t line = 1; line <= (size_t)count; line++) {
        visit(MAKE("step", "many.c", line), 1);
        CHECK(ittprof_find_tracepoint(first)); /* also while another thread makes the table grow */
    }
    return NULL;
}

static void racing(__itt_domain *domain, char **arguments)
{
    (void)domain;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, make_many, (void *)atol(arguments[0]));
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void hot(__itt_domain *domain, char **arguments)
{
    (void)domain;
    visit(ITTPROF_HERE("hot"), atoi(arguments[0]));
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {
        {"inactive", inactive}, {"sites", sites},   {"collide", collide}, {"nested", nested},
        {"forked", forked},     {"racing", racing}, {"hot", hot},         {0}};
    return run_scenario(scenarios, arguments);
}
