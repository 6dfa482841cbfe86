/* Programs of the kinds that samplers break. Each checks itself, and prints the same whether sampled or not.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "common.h"
#include "spin.h"

enum { MS = 150, PAGE = 65536 };

SPINNER(spin)

static volatile int handled;

static void on_three_threads(void *(*routine)(void *), void *argument, const pthread_attr_t *attributes)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        CHECK(pthread_create(&threads[i], attributes, routine, argument) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

static int visit(struct dl_phdr_info *info, size_t size, void *unused)
{
    return 0;
}

static void *load_and_unload(void *path)
{
    FOR_CPU_MS (MS / 2.0) {
        void *plugin = dlopen(path, RTLD_NOW);
        CHECK(plugin && ((int (*)(double))dlsym(plugin, "run"))(0.01));
        dl_iterate_phdr(visit, NULL);
        CHECK(dlclose(plugin) == 0);
    }
    return NULL;
}

static void loading(__itt_domain *domain, char **arguments)
{
    on_three_threads(load_and_unload, arguments[0], NULL);
}

static void *allocate(void *domain)
{
    void *blocks[256] = {0};
    FOR_CPU_MS (MS / 2.0)
        for (unsigned i = 0; i < 4096; i++) {
            errno = EDOM;
            tasks(domain, "allocate", 1);
            CHECK(errno == EDOM);
            free(blocks[i % 256]);
            CHECK(blocks[i % 256] = malloc(1 + i * i % 5000));
        }
    for (int i = 0; i < 256; i++)
        free(blocks[i]);
    return NULL;
}

static void allocating(__itt_domain *domain, char **arguments)
{
    on_three_threads(allocate, domain, NULL);
}

static void *spawn(void *unused)
{
    char *command[] = {"/bin/true", NULL};
    for (int i = 0, status; i < 90; i++) {
        pid_t child;
        if (i % 3 == 0) {
            CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
        } else if ((child = i % 3 == 1 ? fork() : _Fork()) == 0) {
            spin(0.5);
            execv(command[0], command);
        }
        spin(0.5);
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    return unused;
}

static void spawning(__itt_domain *domain, char **arguments)
{
    on_three_threads(spawn, NULL, NULL);
}

static void waiting(__itt_domain *domain, char **arguments)
{
    int set = epoll_create1(0);
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    sigprocmask(SIG_BLOCK, &all, NULL);
    struct timespec moment = {0, 1000};
    FOR_CPU_MS (4 * MS) { /* a thread that sleeps so often is seldom running at a tick */
        spin(0.01);
        CHECK(poll(NULL, 0, 0) == 0 && ppoll(NULL, 0, &moment, &none) == 0 && nanosleep(&moment, NULL) == 0);
        CHECK(epoll_wait(set, &(struct epoll_event){0}, 1, 0) == 0);
        CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 1}) == 0);
        CHECK(sigtimedwait(&all, NULL, &moment) < 0 && errno == EAGAIN);
    }
}

/* With a page below that faults. */
static stack_t fenced_stack(size_t size)
{
    char *pages = mmap(NULL, PAGE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages, PAGE, PROT_NONE) == 0);
    return (stack_t){.ss_sp = pages + PAGE, .ss_size = size};
}

static ucontext_t scheduler, coroutine;

static void yield_for_ever(void)
{
    for (;;) {
        for (volatile int i = 0; i < 300; i++)
            continue;
        swapcontext(&coroutine, &scheduler);
    }
}

/* Their stack is smaller than the kernel's signal frame. */
static void coroutines(__itt_domain *domain, char **arguments)
{
    getcontext(&coroutine);
    coroutine.uc_stack = fenced_stack(512);
    makecontext(&coroutine, yield_for_ever, 0);
    FOR_CPU_MS (MS)
        for (int i = 0; i < 100; i++)
            swapcontext(&scheduler, &coroutine);
}

static void *spin_at_the_bottom(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    volatile char filler[(char *)&size - (char *)low - 768];
    filler[0] = 0;
    spin(MS / 2.0 + filler[0]);
    filler[0] = 1;
    return unused;
}

static void small_stacks(__itt_domain *domain, char **arguments)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    on_three_threads(spin_at_the_bottom, NULL, &attributes);
}

static void *spin_until_cancelled(void *unused)
{
    for (;; usleep(1))
        spin(0.1);
    return unused;
}

static void cancelling(__itt_domain *domain, char **arguments)
{
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        void *result;
        CHECK(pthread_create(&thread, NULL, spin_until_cancelled, NULL) == 0);
        spin(1);
        CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 &&
              result == PTHREAD_CANCELED);
    }
    spin(MS / 2.0);
}

static void count_signal(int signal)
{
    handled++;
}

static void own_sigprof(__itt_domain *domain, char **arguments)
{
    signal(SIGPROF, count_signal);
    spin(MS / 2.0);
    CHECK(handled == 0);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    while (handled < 10)
        spin(1);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
}

static void block_and_restore(int signal)
{
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    sigprocmask(SIG_SETMASK, &old, NULL);
}

static void every_signal(__itt_domain *domain, char **arguments)
{
    sigset_t set, old;
    struct sigaction action;
    for (int number = 1; number < NSIG; number++) {
        if (sigaction(number, NULL, &action) == 0)
            printf("%d%s ", number, action.sa_handler == SIG_DFL ? "" : "*");
        signal(number, count_signal);
    }
    spin(MS / 3.0);
    raise(SIGURG);
    printf("\nhandled %d\n", handled);

    sigfillset(&set);
    sigprocmask(SIG_SETMASK, &set, NULL);
    spin(MS / 3.0);
    kill(getpid(), SIGURG);
    sigprocmask(SIG_BLOCK, NULL, &old);
    printf("blocked %d, handled %d\n", sigismember(&old, SIGURG), handled);
    printf("waited for %d\n", sigtimedwait(&set, NULL, &(struct timespec){0}));
    raise(SIGURG);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    printf("handled %d\n", handled);

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = block_and_restore, .sa_mask = set}, NULL);
    raise(SIGUSR1);
    raise(SIGURG);
    printf("handled %d\n", handled);

    sigprocmask(SIG_BLOCK, &set, &old);
    raise(SIGURG);
    sigsuspend(&old);
    sigprocmask(SIG_SETMASK, &old, NULL);
    printf("handled %d\n", handled);

    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    spin(MS);
}

static stack_t own_stack;

static void on_own_stack(int signal)
{
    stack_t now;
    sigaltstack(NULL, &now);
    handled += now.ss_flags == SS_ONSTACK && now.ss_sp == own_stack.ss_sp;
    spin(1);
}

static void alternate_stack(__itt_domain *domain, char **arguments)
{
    struct sigaction action = {.sa_handler = on_own_stack, .sa_flags = SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR1, NULL, &action);
    printf("masks %d\n", sigismember(&action.sa_mask, SIGURG));
    for (size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 1024; size < 100000; size *= 3) {
        stack_t old;
        own_stack = fenced_stack(size);
        CHECK(sigaltstack(&own_stack, &old) == 0);
        printf("had flags %d and size %zu\n", old.ss_flags, old.ss_size);
        for (int i = 0; i < 10; i++) {
            spin(3);
            raise(SIGUSR1);
        }
        CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0 && old.ss_sp == own_stack.ss_sp);
        munmap(own_stack.ss_sp, size);
        spin(3);
    }
    printf("handled %d\n", handled);
}

static void closing(__itt_domain *domain, char **arguments)
{
    printf("first free descriptor %d\n", dup(1));
    closefrom(3);
    spin(MS);
}

/* The kernel kills it, and the program that it may become, for calls that only a sampler would make. */
static void seccomp(__itt_domain *domain, char **arguments)
{
    struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_create, 2, 0),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ftruncate, 1, 0),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 0, 1),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    spin(MS);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 && errno == EFAULT);
    CHECK(strcmp(arguments[0], "prctl") == 0
              ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0
              : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) == 0);
    spin(30);
    if (arguments[1])
        execv(arguments[1], arguments + 1);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {{"loading", loading},
                                                {"allocating", allocating},
                                                {"spawning", spawning},
                                                {"waiting", waiting},
                                                {"coroutines", coroutines},
                                                {"small_stacks", small_stacks},
                                                {"cancelling", cancelling},
                                                {"own_sigprof", own_sigprof},
                                                {"every_signal", every_signal},
                                                {"alternate_stack", alternate_stack},
                                                {"closing", closing},
                                                {"seccomp", seccomp},
                                                {0}};
    return run_scenario(scenarios, arguments);
}
