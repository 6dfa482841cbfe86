#include "os/bus.h"

#include <errno.h>
#include <signal.h>

#include "os/system.h"

static bool (*repair_address)(const void *address);
static struct sigaction theirs;
static bool is_wanted;

static SIGNAL_HANDLER void handle(int signal, siginfo_t *info, void *context)
{
    int error = errno;
    /* A signal that was sent has a code up to 0 on Linux, and one above 0x10000 on FreeBSD. */
    bool fault = info->si_code > 0 && info->si_code < 0x10000,
         repaired = fault && repair_address(info->si_addr);
    errno = error;
    if (repaired)
        return;
    struct sigaction action = theirs;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        theirs = (struct sigaction){.sa_handler = SIG_DFL};
    if (action.sa_handler == SIG_DFL) {
        STORE(is_wanted, false, RELAXED);
        sigaction(signal, &action, nullptr);
        if (!fault) /* a fault repeats by itself */
            raise(signal);
    } else if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(signal, info, context);
    } else {
        action.sa_handler(signal);
    }
}

static void install(int (*set_action)(int, const struct sigaction *, struct sigaction *))
{
    struct sigaction now;
    if (set_action(SIGBUS, nullptr, &now) != 0 || now.sa_sigaction == handle || now.sa_handler == SIG_IGN)
        return;
    theirs = now;
    int flags = now.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER);
    set_action(
        SIGBUS,
        &(struct sigaction){.sa_sigaction = handle, .sa_mask = now.sa_mask, .sa_flags = SA_SIGINFO | flags},
        nullptr);
}

void bus_catch(bool (*repair)(const void *address))
{
    if (repair_address)
        return;
    repair_address = repair;
    install(sigaction);
    STORE(is_wanted, true, RELAXED);
}

void bus_conceal(struct sigaction *old)
{
    if (old->sa_sigaction == handle)
        *old = theirs;
}

void bus_renew(int (*set_action)(int signal, const struct sigaction *action, struct sigaction *old))
{
    if (LOAD(is_wanted, RELAXED))
        install(set_action);
}

bool bus_is_caught(void)
{
    struct sigaction current;
    sigset_t blocked;
    return sigaction(SIGBUS, nullptr, &current) == 0 && current.sa_sigaction == handle &&
           pthread_sigmask(SIG_BLOCK, nullptr, &blocked) == 0 && !sigismember(&blocked, SIGBUS);
}
