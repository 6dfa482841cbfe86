/* Programs whose profile is known. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#include "common.h"
#include "spin.h"

SPINNER(first)
SPINNER(second)
SPINNER(third)

static void split(__itt_domain *domain, char **arguments)
{
    static void (*const spinners[])(double) = {first, second, third};
    static const char *const names[] = {"seventy", "twenty", "ten"};
    static const double shares[] = {0.7, 0.2, 0.1};
    for (int i = 0; i < 3; i++) {
        BEGIN(domain, names[i]);
        spinners[i](shares[i] * strtod(arguments[0], NULL));
        __itt_task_end(domain);
    }
}

static void *brief(void *unused)
{
    first(1);
    return unused;
}

static void run_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0 && pthread_join(thread, NULL) == 0);
}

static void short_threads(__itt_domain *domain, char **arguments)
{
    for (int i = 0; i < 1000; i++)
        run_thread(brief, NULL);
}

static void *block_all(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_setname_np(pthread_self(), "blocker");
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    first(100);
    pthread_exit(unused);
}

static void blocking(__itt_domain *domain, char **arguments)
{
    run_thread(block_all, NULL);
}

static int iso_thread(void *unused)
{
    second(100);
    return 7;
}

static void *stay(void *done)
{
    third(100);
    pthread_barrier_wait(done);
    return pause(), NULL;
}

static void kinds_of_thread(__itt_domain *domain, char **arguments)
{
    static pthread_barrier_t done;
    thrd_t iso;
    pthread_t stayer;
    int result;
    run_thread(block_all, NULL);
    CHECK(thrd_create(&iso, iso_thread, NULL) == thrd_success && thrd_join(iso, &result) == thrd_success);
    CHECK(result == 7 && pthread_barrier_init(&done, NULL, 2) == 0);
    CHECK(pthread_create(&stayer, NULL, stay, &done) == 0);
    pthread_barrier_wait(&done);
}

static void family(__itt_domain *domain, char **arguments)
{
    for (int round = 0; round < 2; round++) {
        first(50); /* the child's round needs the nodes of the parent's */
        if (round == 0 && fork() != 0) {
            wait(NULL);
            execv(arguments[0], arguments);
        }
    }
    _exit(0);
}

static void cpu_time(__itt_domain *domain, char **arguments)
{
    printf("%f\n", cpu_ms(CLOCK_PROCESS_CPUTIME_ID));
}

static void in_kernel(__itt_domain *domain, char **arguments)
{
    static char buffer[1 << 22];
    int zeros = open("/dev/zero", O_RDONLY);
    FOR_CPU_MS (100)
        CHECK(read(zeros, buffer, sizeof buffer) > 0);
    first(100);
}

static void paused(__itt_domain *domain, char **arguments)
{
    first(100);
    __itt_pause();
    second(100);
    __itt_resume();
    third(100);
}

/* The child runs before the parent's first pause, and must still follow it. */
static void pause_child(__itt_domain *domain, char **arguments)
{
    tasks(domain, "before", 1);
    pid_t child = fork();
    if (child == 0) {
        tasks(domain, "before", 1);
        raise(SIGSTOP);
        tasks(domain, "after", 1);
        return;
    }
    waitpid(-1, NULL, WUNTRACED);
    __itt_pause();
    kill(child, SIGCONT);
    wait(NULL);
}

static void plugins(__itt_domain *domain, char **arguments)
{
    for (; *arguments; arguments++) {
        void *plugin = dlopen(*arguments, RTLD_NOW);
        CHECK(plugin);
        int (*run)(double) = (int (*)(double))dlsym(plugin, "run");
        printf("%p\n", (void *)run);
        run(60);
        dlclose(plugin);
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"split", split},
                                                {"short_threads", short_threads},
                                                {"kinds_of_thread", kinds_of_thread},
                                                {"blocking", blocking},
                                                {"family", family},
                                                {"cpu_time", cpu_time},
                                                {"in_kernel", in_kernel},
                                                {"paused", paused},
                                                {"pause_child", pause_child},
                                                {"plugins", plugins},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
