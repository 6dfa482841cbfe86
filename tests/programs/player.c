/* Makes the ITT calls that it reads from stdin, one to a line: THREAD CALL [NUMBER [NAME]].
 * Each line is done before the next starts, whichever thread it is for. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common.h"

enum { THREADS = 8 };

static __itt_domain *domain;
static __itt_clock_domain *nanoseconds;
static char call[32], name[256];
static long number;
static sem_t turns[THREADS], done;

static void nanosecond_clock(__itt_clock_info *info, void *unused)
{
    *info = (__itt_clock_info){1000000000, 0};
}

static bool is(const char *word)
{
    return strcmp(call, word) == 0;
}

/* Makes MADV_POPULATE_WRITE fail as it does before Linux 5.14. */
static void be_old_kernel(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 23, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | 22),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, steps}) == 0);
}

static void play_other(void)
{
    sigset_t all;
    sigfillset(&all);
    if (is("echo"))
        CHECK(puts("ok") >= 0 && fflush(stdout) == 0);
    else if (is("shell"))
        CHECK(system(name) == 0);
    else if (is("old_kernel"))
        be_old_kernel();
    else if (is("block_signals"))
        pthread_sigmask(SIG_BLOCK, &all, NULL);
    else if (is("default_sigbus"))
        signal(SIGBUS, SIG_DFL);
    else if (is("stderr_to"))
        CHECK(freopen(name, "w", stderr));
    else
        CHECK(is("kill") && raise((int)number) == 0);
}

static void play(void)
{
    if (is("domain"))
        domain = __itt_domain_create(name);
    else if (is("clock"))
        nanoseconds = __itt_clock_domain_create(nanosecond_clock, NULL);
    else if (is("begin"))
        BEGIN(domain, name);
    else if (is("end"))
        __itt_task_end(domain);
    else if (is("begin_at"))
        __itt_task_begin_ex(domain, nanoseconds, number, __itt_null, __itt_null, S(name));
    else if (is("end_at"))
        __itt_task_end_ex(domain, nanoseconds, number);
    else if (is("tasks"))
        tasks(domain, name, number);
    else if (is("open"))
        __itt_task_begin_overlapped(domain, __itt_id_make(NULL, number), __itt_null, S(name));
    else if (is("close"))
        __itt_task_end_overlapped(domain, __itt_id_make(NULL, number));
    else if (is("marker"))
        __itt_marker(domain, __itt_null, S(name), __itt_scope_task);
    else if (is("add"))
        __itt_counter_inc_delta(__itt_counter_create(name, "app"), number);
    else if (is("name"))
        __itt_thread_set_name(name);
    else if (is("pause") || is("resume"))
        is("pause") ? __itt_pause() : __itt_resume();
    else
        play_other();
}

static void *take_turns(void *turn)
{
    while (sem_wait(turn) == 0) {
        play();
        sem_post(&done);
    }
    return NULL;
}

int main(void)
{
    bool started[THREADS] = {0};
    domain = __itt_domain_create("app");
    sem_init(&done, 0, 0);
    for (char line[512]; fgets(line, sizeof line, stdin);) {
        unsigned thread;
        pthread_t worker;
        CHECK(sscanf(line, "%u %31s %ld %255[^\n]", &thread, call, &number, name) >= 2 && thread < THREADS);
        if (thread == 0) {
            play();
            continue;
        }
        if (!started[thread])
            CHECK(sem_init(&turns[thread], 0, 0) == 0 &&
                  pthread_create(&worker, NULL, take_turns, &turns[thread]) == 0);
        started[thread] = true;
        sem_post(&turns[thread]);
        while (sem_wait(&done) != 0)
            continue;
    }
    return 0;
}
