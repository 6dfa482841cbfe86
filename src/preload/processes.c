/* The part of libittprof-preload.so that tells the sampler of new processes, programs and users. */
#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sources/sampler/hooks.h"

#define HOOKS ittprof_preload_hooks

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */

/* clang-format off */
#if __GLIBC_PREREQ(2, 34)
#define NEWER(X) X(_Fork) X(execveat)
#else
#define NEWER(X)
#endif
#define WRAPPED(X)                                                                                     \
    NEWER(X) X(execve) X(execv) X(execvpe) X(execvp) X(fexecve) X(posix_spawn) X(posix_spawnp) X(system) \
    X(popen) X(setuid) X(seteuid) X(setreuid) X(setresuid) X(chroot)
/* clang-format on */

#include "preload/next.h"

/* After vfork, AddressSanitizer's marks around such a frame would stay on the parent's stack. */
#define NEVER_LEFT __attribute__((no_sanitize("address")))

/* The environment to give the program. A changed one lasts as long as the wrapper's frame. */
#define FITTED(environment, ...)                                                          \
    ({                                                                                    \
        size_t room = HOOKS.launching(&(struct program){__VA_ARGS__}, environment);       \
        room ? HOOKS.without_preload(alloca(room), environment) : (char **)(environment); \
    })

#if __GLIBC_PREREQ(2, 34)
EXPORT pid_t _Fork(void)
{
    return HOOKS.fork(NEXT(_Fork));
}

EXPORT NEVER_LEFT int execveat(int folder, const char *path, char *const words[], char *const environment[],
                               int flags)
{
    return NEXT(execveat)(folder, path, words, FITTED(environment, folder, path), flags);
}
#endif

EXPORT NEVER_LEFT int execve(const char *path, char *const words[], char *const environment[])
{
    return NEXT(execve)(path, words, FITTED(environment, AT_FDCWD, path));
}

EXPORT NEVER_LEFT int execvpe(const char *name, char *const words[], char *const environment[])
{
    return NEXT(execvpe)(name, words, FITTED(environment, AT_FDCWD, name, true));
}

EXPORT NEVER_LEFT int fexecve(int descriptor, char *const words[], char *const environment[])
{
    return NEXT(fexecve)(descriptor, words, FITTED(environment, descriptor, ""));
}

/* Another preloaded library may wrap just the function that the program called. */
EXPORT NEVER_LEFT int execv(const char *path, char *const words[])
{
    char **environment = FITTED(environ, AT_FDCWD, path);
    return environment == environ ? NEXT(execv)(path, words) : NEXT(execve)(path, words, environment);
}

EXPORT NEVER_LEFT int execvp(const char *name, char *const words[])
{
    char **environment = FITTED(environ, AT_FDCWD, name, true);
    return environment == environ ? NEXT(execvp)(name, words) : NEXT(execvpe)(name, words, environment);
}

/* The words are `first` and then `rest`, up to a NULL. Without `run`, an environment follows them. */
static NEVER_LEFT int exec_list(int (*run)(const char *, char *const[]), const char *path, const char *first,
                                va_list rest)
{
    size_t count = 0;
    va_list ahead;
    va_copy(ahead, rest);
    for (const char *word = first; word; word = va_arg(ahead, char *))
        count++;
    va_end(ahead);
    char *words[count + 1];
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return run ? run(path, words) : execve(path, words, va_arg(rest, char **));
}

#define EXEC_LIST(name, run)                                             \
    EXPORT NEVER_LEFT int name(const char *path, const char *first, ...) \
    {                                                                    \
        va_list rest;                                                    \
        va_start(rest, first);                                           \
        int result = exec_list(run, path, first, rest);                  \
        va_end(rest);                                                    \
        return result;                                                   \
    }
EXEC_LIST(execl, execv)
EXEC_LIST(execlp, execvp)
EXEC_LIST(execle, nullptr)

#define SPAWN(name, is_searched)                                                                         \
    EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,             \
                    const posix_spawnattr_t *attributes, char *const words[], char *const environment[]) \
    {                                                                                                    \
        return NEXT(name)(pid, path, actions, attributes, words,                                         \
                          FITTED(environment, AT_FDCWD, path, is_searched));                             \
    }
SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)

/* The shell can only be given the process's own environment. Other threads may be reading the old one. */
static void before_shell(void)
{
    size_t room = HOOKS.launching(&(struct program){AT_FDCWD, "/bin/sh"}, environ);
    void *copy = room ? malloc(room) : nullptr;
    if (copy)
        STORE(environ, HOOKS.without_preload(copy, environ), RELEASE);
}

EXPORT int system(const char *command)
{
    before_shell();
    return NEXT(system)(command);
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    before_shell();
    return NEXT(popen)(command, mode);
}

#define LOSES_ACCESS(name, parameters, arguments, user) \
    EXPORT int name parameters                          \
    {                                                   \
        HOOKS.losing_access(user);                      \
        return NEXT(name) arguments;                    \
    }
LOSES_ACCESS(setuid, (uid_t user), (user), user)
LOSES_ACCESS(seteuid, (uid_t user), (user), user)
LOSES_ACCESS(setreuid, (uid_t real, uid_t effective), (real, effective), effective)
LOSES_ACCESS(setresuid, (uid_t real, uid_t effective, uid_t saved), (real, effective, saved), effective)
LOSES_ACCESS(chroot, (const char *root), (root), (uid_t)-1)

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier) */
