/* Reads past the end of a mapped file, first with a handler for that and then without. An argument is a
 * command to run first, after which it is sampled for a while. */
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common.h"
#include "sampler/spin.h"

SPINNER(spin)

static sigjmp_buf back;
static void *where;

static void jump_back(int signal, siginfo_t *info, void *context)
{
    where = info->si_addr;
    siglongjmp(back, 1);
}

int main(int count, char **arguments)
{
    static char stack[1 << 16];
    struct sigaction action = {.sa_sigaction = jump_back, .sa_flags = SA_SIGINFO | SA_ONSTACK}, old;
    volatile char *missing = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    tasks(__itt_domain_create("app"), "work", 1);
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    CHECK(sigaction(SIGBUS, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    if (count > 1) {
        CHECK(system(arguments[1]) == 0);
        spin(50);
    }
    if (!sigsetjmp(back, 1))
        return *missing;
    CHECK(where == missing && puts("caught") >= 0 && fflush(stdout) == 0);
    CHECK(signal(SIGBUS, SIG_DFL) == (sighandler_t)(void (*)(void))jump_back);
    return *missing;
}
