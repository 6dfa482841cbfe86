/* Starts children in each way that there is. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "common.h"
#include "spin.h"

enum { NOBODY = 65534 };

SPINNER(in_child)

static void reap(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void *nothing(void *argument)
{
    return argument;
}

static void give_up(const char *how)
{
    CHECK((strcmp(how, "setuid") == 0      ? setuid(NOBODY)
           : strcmp(how, "seteuid") == 0   ? seteuid(NOBODY)
           : strcmp(how, "setreuid") == 0  ? setreuid(NOBODY, NOBODY)
           : strcmp(how, "setresuid") == 0 ? setresuid(NOBODY, NOBODY, NOBODY)
           : strcmp(how, "chroot") == 0    ? chroot("/usr")
                                           : 0) == 0);
}

/* As a server's workers do. */
static void workers(__itt_domain *domain, char **arguments)
{
    for (int i = 0; i < 5; i++) {
        pid_t child = strcmp(arguments[0], "_Fork") == 0 ? _Fork() : fork();
        if (child == 0) {
            give_up(arguments[0]);
            tasks(domain, "request", 100);
            in_child(40);
            _exit(0);
        }
        reap(child);
    }
}

/* As a server does that gives up first. Its workers tidy their descriptors, and some have a thread. */
static void late_workers(__itt_domain *domain, char **arguments)
{
    pthread_t thread;
    for (; *arguments; arguments++)
        give_up(*arguments);
    for (int i = 0; i < 4; i++) {
        if (i == 2)
            CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
        pid_t child = fork();
        if (child == 0) {
            if (i % 2)
                closefrom(3);
            tasks(domain, "request", 10000);
            __itt_pause();
            tasks(domain, "hidden", 1);
            exit(0);
        }
        reap(child);
    }
}

static void replace(const char *how, char **words)
{
    if (strcmp(how, "execve") == 0)
        execve(words[0], words, environ);
    else if (strcmp(how, "execv") == 0)
        execv(words[0], words);
    else if (strcmp(how, "execvp") == 0)
        execvp(words[0], words);
    else if (strcmp(how, "execvpe") == 0)
        execvpe(words[0], words, environ);
    else if (strcmp(how, "execl") == 0)
        execl(words[0], words[0], words[1], NULL);
    else if (strcmp(how, "execlp") == 0)
        execlp(words[0], words[0], words[1], NULL);
    else if (strcmp(how, "execle") == 0)
        execle(words[0], words[0], words[1], NULL, environ);
    else if (strcmp(how, "execveat") == 0)
        execveat(open("/", O_PATH), words[0] + 1, words, environ, 0);
    else if (strcmp(how, "fexecve") == 0)
        fexecve(open(words[0], O_RDONLY), words, environ);
    _exit(2);
}

/* What to give up first, how to start the program, its path, and one argument. */
static void start(__itt_domain *domain, char **arguments)
{
    const char *how = arguments[1];
    char **words = arguments + 2, line[4096];
    pid_t child = -1;
    (void)domain;
    give_up(arguments[0]);
    snprintf(line, sizeof line, "%s %s", words[0], words[1]);
    if (strcmp(how, "system") == 0) {
        CHECK(system(line) == 0);
    } else if (strcmp(how, "popen") == 0) {
        CHECK(pclose(popen(line, "w")) == 0);
    } else if (strncmp(how, "posix_spawn", 11) == 0) {
        CHECK((how[11] ? posix_spawnp : posix_spawn)(&child, words[0], NULL, NULL, words, environ) == 0);
        reap(child);
    } else if (strcmp(how, "vfork") == 0) {
        if ((child = vfork()) == 0) /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
            _exit(execv(words[0], words));
        reap(child);
    } else {
        replace(how, words);
    }
}

static char **last_words;

static void replace_self(void)
{
    execvp(last_words[0], last_words);
}

/* As a crash handler does, with a guard page below. */
static void from_small_stack(__itt_domain *domain, char **arguments)
{
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ucontext_t context;
    (void)domain;
    last_words = arguments;
    CHECK(mprotect(pages, page, PROT_NONE) == 0 && getcontext(&context) == 0);
    context.uc_stack = (stack_t){.ss_sp = pages + page, .ss_size = 3072};
    makecontext(&context, replace_self, 0);
    setcontext(&context);
}

/* The kernel refuses this unshare, like that of a user namespace, to a process with a second thread. */
static void alone(__itt_domain *domain, char **arguments)
{
    pthread_t thread;
    (void)arguments;
    CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
    for (int i = 0; i < 200; i++) {
        pid_t child = fork();
        if (child == 0) {
            tasks(domain, "first", 1);
            CHECK(unshare(CLONE_THREAD) == 0);
            _exit(0);
        }
        reap(child);
    }
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        {"workers", workers}, {"late_workers", late_workers},         {"start", start},
        {"alone", alone},     {"from_small_stack", from_small_stack}, {0}};
    (void)count;
    return run_scenario(scenarios, arguments);
}
