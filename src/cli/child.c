/* A signal that is sent to us must reach the command once. One sent to our process group, as by a terminal,
 * has reached it already, and nothing in a signal says how it was addressed. So a witness sits in the group:
 * an idle process that nobody would signal by itself. If it has the signal too, so has the command. */
#include "cli/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/host.h"

struct witness {
    pid_t pid;
    int line;
};

static sigset_t only(int signal)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

/* Under another name, so that `pkill ittprof` does not look like a signal to the group. */
[[noreturn]] static void be_witness(int line, char **arguments)
{
    prctl(PR_SET_NAME, "signal-witness");
    for (char *at = program_invocation_name; *arguments; arguments++)
        at = (char *)memset(at, 0, (size_t)(*arguments + strlen(*arguments) - at));
    for (unsigned char signal; read(line, &signal, 1) == 1;) {
        sigset_t set = only(signal);
        /* The kernel goes through a group one by one, and so does a sender such as `timeout`. */
        bool seen = sigtimedwait(&set, nullptr, &(struct timespec){.tv_nsec = 20L * MILLISECOND}) == signal;
        if (write(line, &seen, 1) != 1)
            break;
    }
    _exit(0);
}

static struct witness start_witness(char **own_arguments)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct witness){-1, -1};
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
            if (stream != ends[1])
                close(stream);
        be_witness(ends[1], own_arguments);
    }
    close(ends[1]);
    return (struct witness){pid, ends[0]};
}

static bool went_to_group(struct witness witness, int signal)
{
    unsigned char byte = (unsigned char)signal;
    return send(witness.line, &byte, 1, MSG_NOSIGNAL) == 1 && read(witness.line, &byte, 1) == 1 && byte;
}

/* Has the signal do to us what it does by default. */
static void suffer(int signal)
{
    sigset_t set = only(signal);
    raise(signal);
    sigprocmask(SIG_UNBLOCK, &set, nullptr);
    sigprocmask(SIG_BLOCK, &set, nullptr);
}

static void pass_on(pid_t child, struct witness witness, const siginfo_t *info)
{
    int signal = info->si_signo;
    bool has_it = went_to_group(witness, signal) && getpgid(child) == getpgrp();
    if (!has_it && info->si_pid != child)
        (void)(info->si_code == SI_QUEUE ? sigqueue(child, signal, info->si_value) : kill(child, signal));
    if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU)
        suffer(signal); /* the shell waits for us to stop */
}

static int supervise(pid_t child, struct witness witness)
{
    sigset_t all;
    sigfillset(&all);
    int status;
    for (siginfo_t info; waitpid(child, &status, WNOHANG) == 0;)
        if (sigwaitinfo(&all, &info) > 0 && (info.si_signo != SIGCHLD || info.si_code <= 0))
            pass_on(child, witness, &info);
    return status;
}

/* Returns its pid, or -1 with the reason in errno. */
static pid_t start(char **command, const sigset_t *mask, sighandler_t on_child)
{
    int failure[2], error = 0;
    pid_t parent = getpid(), child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return -1;
    if (child == 0) {
        /* SIGKILL is the one signal that we cannot pass on ourselves. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
            raise(SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, mask, nullptr);
        execvp(command[0], command);
        error = errno;
        _exit(write(failure[1], &error, sizeof error) < 0);
    }
    close(failure[1]);
    bool failed = read(failure[0], &error, sizeof error) == sizeof error;
    close(failure[0]);
    if (failed)
        waitpid(child, nullptr, 0);
    errno = error;
    return failed ? -1 : child;
}

bool child_run(char **command, char **own_arguments, int *status)
{
    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    struct witness witness = start_witness(own_arguments);
    pid_t child = start(command, &mask, on_child);
    if (child < 0) {
        *status = W_EXITCODE(errno == ENOENT ? 127 : 126, 0);
        say("cannot run %s: %s", command[0],
            errno == ENOENT && !strchr(command[0], '/') ? "command not found" : strerror(errno));
    } else {
        /* Whoever is at the other end of a pipe must see it close when the command closes it. */
        for (int stream = STDIN_FILENO; stream <= STDOUT_FILENO; stream++)
            if (stream != witness.line)
                close(stream);
        *status = supervise(child, witness);
    }
    close(witness.line);
    if (witness.pid > 0)
        waitpid(witness.pid, nullptr, 0);
    return child > 0;
}

void child_mimic(int status)
{
    if (WIFSIGNALED(status)) {
        prctl(PR_SET_DUMPABLE, 0); /* a core of ours would only overwrite the command's */
        signal(WTERMSIG(status), SIG_DFL);
        suffer(WTERMSIG(status));
    }
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}
