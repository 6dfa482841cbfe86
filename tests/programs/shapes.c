/* Ways in which a process can live and end. tests/test_processes.py states the right results. */
#include <dlfcn.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static __itt_domain *app;
static atomic_bool stopping;
static char self[4096];

static void reap(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void work(__itt_domain *d, char **arguments)
{
    tasks(d, arguments[0], atol(arguments[1]));
}

static void end(__itt_domain *d, char **arguments)
{
    tasks(d, "work", 100);
    BEGIN(d, "last");
    if (strcmp(arguments[0], "_exit") == 0)
        _exit(0);
    if (strcmp(arguments[0], "term") == 0)
        raise(SIGTERM);
    if (strcmp(arguments[0], "exec") == 0)
        execl(self, self, "work", "after exec", "10", NULL);
}

static void *busy(void *name)
{
    for (int i = 0; !stopping; i++) {
        char fresh[32];
        snprintf(fresh, sizeof fresh, "name %d", i % 5000);
        S(fresh);
        tasks(app, name, 2);
        usleep(10);
    }
    return NULL;
}

static void fork_beside_threads(__itt_domain *d, char **arguments)
{
    pthread_t threads[2];
    tasks(d, "before", 1);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, busy, "busy");
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (child == 0) {
            tasks(d, "child", 100);
            _exit(0);
        }
        reap(child);
    }
    stopping = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void spawn(__itt_domain *d, char **arguments)
{
    char *command[] = {self, "work", "child", "1000", NULL};
    pid_t child = -1;
    BEGIN(d, "outer");
    if (strcmp(arguments[0], "posix_spawn") == 0) {
        posix_spawn(&child, self, NULL, NULL, command, environ);
    } else if (strcmp(arguments[0], "vfork") == 0) {
        if ((child = vfork()) == 0) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
            _exit(execv(self, command));
    } else {
        child = strcmp(arguments[0], "fork") == 0    ? fork()
                : strcmp(arguments[0], "_Fork") == 0 ? _Fork()
                                                     : (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
        if (child == 0) {
            tasks(d, "child", 1000);
            __itt_task_end(d);
            _exit(0);
        }
    }
    reap(child);
    tasks(d, "after", 10);
    __itt_task_end(d);
}

/* A pause reaches children that were forked before it, and those that are started during it. */
static void pause_children(__itt_domain *d, char **arguments)
{
    int go[2];
    char byte;
    tasks(d, "parent", 1);
    CHECK(pipe(go) == 0);
    for (int paused = 1; paused >= 0; paused--) {
        pid_t child = fork();
        if (child == 0) {
            CHECK(read(go[0], &byte, 1) == 1);
            tasks(d, paused ? "hidden" : "resumed", 1);
            __itt_pause(); /* which is no business of the parent's */
            _exit(0);
        }
        paused ? __itt_pause() : __itt_resume();
        CHECK(write(go[1], "", 1) == 1);
        reap(child);
        CHECK(posix_spawn(&child, self, NULL, NULL,
                          (char *[]){self, "work", paused ? "spawned hidden" : "spawned", "1", NULL},
                          environ) == 0);
        reap(child);
    }
    tasks(d, "parent", 1);
}

/* Any use or closing of its descriptor by the collector makes this fail. */
static void *close_everything(void *unused)
{
    while (!stopping) {
        struct stat status;
        syscall(SYS_close_range, 3, ~0U, 0);
        int own = open("own.txt", O_RDWR | O_CREAT | O_TRUNC, 0600);
        CHECK(write(own, "payload\n", 8) == 8 && fstat(own, &status) == 0 && status.st_size == 8);
    }
    return unused;
}

static void daemon_like(__itt_domain *d, char **arguments)
{
    pthread_t closer = 0;
    tasks(d, "before", 10);
    if (strcmp(arguments[0], "closing") == 0)
        pthread_create(&closer, NULL, close_everything, NULL);
    if (strcmp(arguments[0], "chroot") == 0)
        CHECK(mkdir("jail", 0700) == 0 && chroot("jail") == 0 && chdir("/") == 0);
    if (strcmp(arguments[0], "setuid") == 0)
        CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    tasks(d, "after", 5000);
    stopping = 1;
    if (closer)
        pthread_join(closer, NULL);
}

static void fork_unprivileged(__itt_domain *d, char **arguments)
{
    tasks(d, "before", 10);
    CHECK(setuid(65534) == 0);
    pid_t child = fork();
    if (child == 0) {
        tasks(d, "child", 100);
        _exit(0);
    }
    reap(child);
}

/* The child has to make its file with every descriptor taken. */
static void no_descriptors(__itt_domain *d, char **arguments)
{
    tasks(d, "before", 10);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0);
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
    pid_t child = fork();
    tasks(d, child ? "after" : "child", 20000);
    if (child)
        reap(child);
}

static void closed_streams(__itt_domain *d, char **arguments)
{
    for (int stream = 0; stream < 3; stream++)
        close(stream);
    tasks(d, "work", 10000);
    for (int stream = 0; stream < 3; stream++)
        CHECK(open("own.txt", O_WRONLY | O_CREAT, 0600) == stream);
    tasks(d, "work", 10000);
}

/* Prints how many descriptors and threads tracing has added. */
static void footprint(__itt_domain *d, char **arguments)
{
    int descriptors = 0;
    struct stat threads;
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int descriptor = 0; descriptor < 2048; descriptor++)
            descriptors += fcntl(descriptor, F_GETFD) >= 0 ? sign : 0;
        tasks(d, "work", 10000);
    }
    CHECK(stat("/proc/self/task", &threads) == 0);
    printf("%d %d\n", descriptors, (int)threads.st_nlink - 3);
}

static void reload(__itt_domain *d, char **arguments)
{
    for (int i = 0; i < 200; i++) {
        void *plugin = dlopen(arguments[0], RTLD_NOW);
        CHECK(plugin);
        ((void (*)(void))dlsym(plugin, "work"))();
        if (i < 199) /* the last one's destructor runs at exit */
            dlclose(plugin);
    }
}

static void *cancelled(void *asynchronous)
{
    pthread_setcanceltype(asynchronous ? PTHREAD_CANCEL_ASYNCHRONOUS : PTHREAD_CANCEL_DEFERRED, NULL);
    for (int i = 0; i < 200; i++)
        tasks(app, asynchronous ? "cut off" : "whole", 1);
    for (;;)
        pause();
}

/* No call of the collector's may be a cancellation point. */
static void cancel(__itt_domain *d, char **arguments)
{
    tasks(d, "main", 1);
    for (long i = 0; i < 40; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, cancelled, (void *)(i % 2));
        usleep((unsigned)i * 5);
        pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    tasks(d, "main", 1);
}

static volatile sig_atomic_t handled;
static sigjmp_buf escape;

static void trace_in_handler(int signal)
{
    char name[] = {'h', (char)('a' + handled % 26), 0};
    tasks(app, name, 1);
    handled++;
}

static void jump_from_handler(int signal)
{
    if (handled < 500) {
        handled++;
        siglongjmp(escape, 1);
    }
}

static void fork_in_handler(int signal)
{
    if (handled >= 20)
        return;
    pid_t child = fork();
    if (child == 0) {
        stopping = 1; /* and back to the call that was interrupted */
        return;
    }
    reap(child);
    handled++;
}

static void interrupt(void (*handler)(int), long microseconds)
{
    if (handler)
        signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

/* Prints the tasks of the loop and of the handlers. */
static void handlers(__itt_domain *d, char **arguments)
{
    long count = 0;
    tasks(d, "first", 1);
    interrupt(trace_in_handler, 40);
    for (; handled < 100 && count < 50000; count++)
        tasks(d, "loop", 1);
    interrupt(NULL, 0);
    printf("%ld %d\n", count, handled);
}

/* Prints the markers that returned. Each jump may cut one more short, before or after it is recorded. */
static void jumps(__itt_domain *d, char **arguments)
{
    static volatile long count;
    __itt_string_handle *name = S("loop");
    tasks(d, "first", 1);
    if (!sigsetjmp(escape, 1))
        interrupt(jump_from_handler, 50);
    for (; handled < 500 && count < 20000; count++)
        __itt_marker(d, __itt_null, name, __itt_scope_task);
    handled = 500;
    interrupt(NULL, 0);
    tasks(d, "last", 1000);
    printf("%ld\n", count);
}

/* Prints the parent's tasks. */
static void handler_forks(__itt_domain *d, char **arguments)
{
    long count = 0;
    tasks(d, "first", 1);
    signal(SIGALRM, fork_in_handler);
    for (int armed = -1; handled < 20 && !stopping && count < 1000000; count++) {
        if (armed != handled) {
            armed = handled;
            ualarm(30, 0);
        }
        tasks(d, "loop", 1);
    }
    if (stopping)
        _exit(0);
    printf("%d %ld\n", getpid(), count);
}

static void comma_locale(__itt_domain *d, char **arguments)
{
    CHECK(setlocale(LC_ALL, "de_DE.UTF-8"));
    __itt_counter_set_value(__itt_counter_create_typed("real", "app", __itt_metadata_double), &(double){2.5});
    __itt_formatted_metadata_add(d, S("%.1f"), 1.5);
    printf("%.1f\n", 0.5);
}

/* Counts, in a shared file, the tasks whose end has returned on each of two threads. */
static void *count_tasks(void *progress)
{
    for (volatile long *done = progress;; ++*done)
        tasks(app, (size_t)progress % 16 ? "second" : "first", 1);
}

static void until_killed(__itt_domain *d, char **arguments)
{
    pthread_t thread;
    long *progress = mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, open(arguments[0], O_RDWR), 0);
    __itt_api_version(); /* the static part itself races when several threads connect it at once */
    pthread_create(&thread, NULL, count_tasks, progress + 1);
    count_tasks(progress);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"work", work},
                                                {"end", end},
                                                {"fork_beside_threads", fork_beside_threads},
                                                {"spawn", spawn},
                                                {"pause_children", pause_children},
                                                {"daemon", daemon_like},
                                                {"fork_unprivileged", fork_unprivileged},
                                                {"no_descriptors", no_descriptors},
                                                {"closed_streams", closed_streams},
                                                {"footprint", footprint},
                                                {"reload", reload},
                                                {"cancel", cancel},
                                                {"handlers", handlers},
                                                {"jumps", jumps},
                                                {"handler_forks", handler_forks},
                                                {"comma_locale", comma_locale},
                                                {"until_killed", until_killed},
                                                {0}};
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    app = __itt_domain_create("app");
    return run_scenario(scenarios, arguments);
}
