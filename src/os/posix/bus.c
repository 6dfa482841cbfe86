#include "os/bus.h"

#include <errno.h>
#include <signal.h>

static bool (*repair_address)(const void *address);
static struct sigaction theirs;

static void handle(int signal, siginfo_t *info, void *context)
{
    int error = errno;
    /* A signal that was sent has a code up to 0 on Linux, and one above 0x10000 on FreeBSD. */
    bool fault = info->si_code > 0 && info->si_code < 0x10000,
         repaired = fault && repair_address(info->si_addr);
    errno = error;
    if (repaired || (theirs.sa_handler == SIG_IGN && !fault))
        return;
    struct sigaction action = theirs;
    if ((unsigned)action.sa_flags & SA_RESETHAND)
        theirs = (struct sigaction){.sa_handler = SIG_DFL};
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        sigaction(signal, &action, NULL);
        if (!fault) /* a fault repeats by itself */
            raise(signal);
    } else if (action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(signal, info, context);
    } else {
        action.sa_handler(signal);
    }
}

void bus_catch(bool (*repair)(const void *address))
{
    if (repair_address || sigaction(SIGBUS, NULL, &theirs) != 0)
        return;
    repair_address = repair;
    struct sigaction ours = {.sa_sigaction = handle,
                             .sa_mask = theirs.sa_mask,
                             .sa_flags =
                                 SA_SIGINFO | (theirs.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER))};
    sigaction(SIGBUS, &ours, NULL);
}

bool bus_is_caught(void)
{
    struct sigaction current;
    sigset_t blocked;
    return sigaction(SIGBUS, NULL, &current) == 0 && current.sa_sigaction == handle &&
           pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGBUS);
}
