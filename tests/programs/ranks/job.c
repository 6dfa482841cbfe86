/* Ranks that compute and then meet, five times over.
 * usage: job spin|sleep|kill RANK
 * That rank computes six times as long, sleeps in its task, or is killed in its third. */
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#include "common.h"
#include "profile/spin.h"

static NOINLINE void solve(double seconds)
{
    SPIN(seconds);
}

int main(int count, char **arguments)
{
    int rank, size, sum;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(count == 3);
    const char *trouble = rank == strtol(arguments[2], NULL, 10) ? arguments[1] : "";
    __itt_domain *domain = __itt_domain_create("app");
    MPI_Barrier(MPI_COMM_WORLD);
    for (int step = 0; step < 5; step++) {
        BEGIN(domain, "step");
        BEGIN(domain, "compute");
        solve(strcmp(trouble, "spin") == 0 ? 0.06 : 0.01);
        if (strcmp(trouble, "sleep") == 0)
            usleep(80000);
        if (strcmp(trouble, "kill") == 0 && step == 2)
            raise(SIGKILL);
        __itt_task_end(domain);
        BEGIN(domain, "exchange");
        MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        CHECK(sum == size);
        __itt_task_end(domain);
        __itt_task_end(domain);
    }
    MPI_Finalize();
    return 0;
}
