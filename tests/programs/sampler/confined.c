/* Makes ITT calls under a filter that answers one system call with one action. Arguments: their names, and
 * perhaps a command to run in place of those calls. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static unsigned number_of(const char *name)
{
#define CALL(call)        \
    {                     \
        #call, SYS_##call \
    }
    static const struct {
        const char *name;
        unsigned number;
    } calls[] = {CALL(mremap), CALL(madvise), CALL(statfs),    CALL(prlimit64), CALL(tgkill), CALL(prctl),
                 CALL(flock),  CALL(capget),  CALL(ftruncate), CALL(openat),    CALL(uname),  CALL(reboot)};
    size_t i = 0;
    while (strcmp(calls[i].name, name) != 0)
        i++;
    return calls[i].number;
}

static void *work(void *domain)
{
    for (char name[] = "aa"; name[0] <= 'z'; name[0]++) /* enough to make the table of names grow */
        for (name[1] = 'a'; name[1] <= 'z'; name[1]++)
            S(name);
    tasks(domain, "work", 100000);
    _exit(0); /* a thread that returns calls madvise */
}

int main(int count, char **arguments)
{
    CHECK(count >= 3);
    unsigned action = strcmp(arguments[2], "kill") == 0   ? SECCOMP_RET_KILL_PROCESS
                      : strcmp(arguments[2], "trap") == 0 ? SECCOMP_RET_TRAP
                                                          : SECCOMP_RET_ERRNO | EPERM;
    struct sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(arguments[1]), 0, 1),
                                  BPF_STMT(BPF_RET | BPF_K, action),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    __itt_domain *domain = __itt_domain_create("app");
    pthread_t thread;
    int status;
    tasks(domain, "before", 10);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){4, NULL}) == -1);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}) == 0);
    if (count > 3)
        return execv(arguments[3], arguments + 3);
    if (fork() == 0) {
        tasks(domain, "child", 1000);
        _exit(0);
    }
    CHECK(wait(&status) > 0 && status == 0);
    CHECK(pthread_create(&thread, NULL, work, domain) == 0);
    return pthread_join(thread, NULL);
}
