/* libittprof-preload.so: tells the sampler of threads, signals and unloaded code, and decides nothing. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <threads.h>
#include <unistd.h>

#include "sources/sampler/hooks.h"

#define HOOKS ittprof_preload_hooks

/* clang-format off */
#define WRAPPED(X)                                                                                  \
    X(pthread_create) X(thrd_create) X(dlclose) X(sigaction) X(signal) X(__sysv_signal) X(sigprocmask) \
    X(pthread_sigmask) X(sigaltstack) X(prctl) X(_exit)
/* clang-format on */

#include "preload/next.h"

__attribute__((constructor)) static void load(void)
{
    HOOKS.start();
}

/* Both end in a jump, which leaves no frame of ours in the thread's paths. */
static void *run_pthread(void *argument)
{
    struct launch launch = *(struct launch *)argument;
    HOOKS.thread_begin(argument);
    return ((void *(*)(void *))launch.routine)(launch.argument);
}

static int run_thrd(void *argument)
{
    struct launch launch = *(struct launch *)argument;
    HOOKS.thread_begin(argument);
    return ((thrd_start_t)launch.routine)(launch.argument);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument)
{
    struct launch *launch = HOOKS.thread_prepare(attributes, __builtin_return_address(0));
    if (!launch)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    *launch = (struct launch){(void (*)(void))routine, argument};
    int error = NEXT(pthread_create)(thread, attributes, run_pthread, launch);
    if (error)
        HOOKS.thread_abandon(launch);
    return error;
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct launch *launch = HOOKS.thread_prepare(nullptr, __builtin_return_address(0));
    if (!launch)
        return NEXT(thrd_create)(thread, routine, argument);
    *launch = (struct launch){(void (*)(void))routine, argument};
    int result = NEXT(thrd_create)(thread, run_thrd, launch);
    if (result != thrd_success)
        HOOKS.thread_abandon(launch);
    return result;
}

EXPORT int dlclose(void *handle)
{
    HOOKS.unloading();
    int result = NEXT(dlclose)(handle);
    HOOKS.unloading();
    return result;
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return HOOKS.set_action(NEXT(sigaction), number, action, old);
}

/* The runtime has a handler of its own for these. */
static bool is_shared(int number)
{
    return number == SAMPLE_SIGNAL || number == SIGBUS;
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags}, old;
    if (handler == SIG_ERR)
        return errno = EINVAL, SIG_ERR;
    return HOOKS.set_action(NEXT(sigaction), number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, SA_RESTART) : NEXT(signal)(number, handler);
}

/* What `signal` means in strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return is_shared(number) ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                             : NEXT(__sysv_signal)(number, handler);
}

EXPORT typeof(signal) bsd_signal __THROW __attribute__((alias("signal")));
EXPORT typeof(signal) sysv_signal __attribute__((alias("__sysv_signal")));

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return HOOKS.set_mask(NEXT(sigprocmask), how, set, old);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return HOOKS.set_mask(NEXT(pthread_sigmask), how, set, old);
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *old)
{
    return HOOKS.set_stack(NEXT(sigaltstack), stack, old);
}

EXPORT void _exit(int status)
{
    HOOKS.finish();
    NEXT(_exit)(status);
    unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

EXPORT int prctl(int option, ...)
{
    long values[4]; /* as in libc, all that there can be */
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = va_arg(arguments, long);
    va_end(arguments);
    if (option == PR_SET_SECCOMP && (values[0] == SECCOMP_MODE_STRICT || values[1]))
        HOOKS.confine(values[0] == SECCOMP_MODE_STRICT ? nullptr : (const void *)values[1]);
    return NEXT(prctl)(option, values[0], values[1], values[2], values[3]);
}

/* Where syscall.S sends this one call. libseccomp first probes the kernel with some that cannot succeed. */
__attribute__((used)) void before_seccomp(unsigned operation, unsigned flags, const void *filter)
{
    if (operation == SECCOMP_SET_MODE_STRICT ? !flags : operation == SECCOMP_SET_MODE_FILTER && filter)
        HOOKS.confine(operation == SECCOMP_SET_MODE_STRICT ? nullptr : filter);
}

/* Where syscall.S goes when the kernel returns an error. */
__attribute__((used)) long syscall_failed(long result)
{
    errno = (int)-result;
    return -1;
}

/* AddressSanitizer refuses to start behind a preloaded library, unless it is told that this is fine. */
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */
