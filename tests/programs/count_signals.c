/* Says "ready", counts the signal of its argument until stdin closes, and prints the count. */
#include <signal.h>
#include <unistd.h>

#include "common.h"

static volatile sig_atomic_t seen;

static void note(int signal)
{
    seen++;
    CHECK(write(STDOUT_FILENO, "got\n", 4) == 4);
}

int main(int count, char **arguments)
{
    __itt_domain *domain = __itt_domain_create("app");
    signal(atoi(arguments[1]), note);
    BEGIN(domain, "waiting");
    puts("ready");
    fflush(stdout);
    for (char byte; read(STDIN_FILENO, &byte, 1) < 0;)
        continue;
    __itt_task_end(domain);
    printf("count %d\n", seen);
    return 0;
}
