/* `ittprof report` with MPI ranks for workers. Rank 0 is the command, and the others wait for an order.
 *
 * An answer is sent only if it is whole. A rank that fails aborts the job, as the launcher does for one that
 * is killed, and rank 0 prints nothing before it has every answer. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/report.h"
#include "host/terminal.h"
#include "os/clock.h"

enum tag { TAG_ORDER = 1, TAG_ANSWER, TAG_BYTES, TAG_END };

/* MPI counts in ints. */
constexpr size_t LARGEST_MESSAGE = GIB;

static int own_rank, rank_count;
static size_t unanswered;

static void send_wire(const struct wire *wire, int rank, enum tag tag)
{
    uint64_t size = wire->bytes.count;
    MPI_Send(&size, 1, MPI_UINT64_T, rank, (int)tag, MPI_COMM_WORLD);
    for (size_t at = 0; at < size; at += LARGEST_MESSAGE)
        MPI_Send(wire->bytes.items + at, (int)MIN(size - at, LARGEST_MESSAGE), MPI_BYTE, rank, TAG_BYTES,
                 MPI_COMM_WORLD);
}

/* Sleeps between looks, where MPI would spin and take the core from a rank that has work. */
static MPI_Status receive_wire(struct wire *wire, int rank, int tag)
{
    MPI_Status status;
    uint64_t size, wait = MILLISECOND / 50;
    for (int arrived = 0; MPI_Iprobe(rank, tag, MPI_COMM_WORLD, &arrived, &status), !arrived;) {
        clock_sleep(wait);
        wait = MIN(wait + wait / 8, 5 * MILLISECOND);
    }
    MPI_Recv(&size, 1, MPI_UINT64_T, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ARRAY_REACH(wire->bytes, size);
    for (size_t at = 0; at < size; at += LARGEST_MESSAGE)
        MPI_Recv(wire->bytes.items + at, (int)MIN(size - at, LARGEST_MESSAGE), MPI_BYTE, status.MPI_SOURCE,
                 TAG_BYTES, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return status;
}

static int64_t start(const struct team *, size_t worker, struct wire *order)
{
    unanswered++;
    send_wire(order, (int)worker, TAG_ORDER);
    return (int64_t)worker;
}

static bool collect(int64_t handle, struct wire *answer)
{
    receive_wire(answer, (int)handle, TAG_ANSWER);
    unanswered--;
    return true;
}

static int serve(const struct team *team)
{
    for (bool done = true; done;) {
        struct wire order = {}, answer = {};
        MPI_Status status = receive_wire(&order, MPI_ANY_SOURCE, MPI_ANY_TAG);
        if (status.MPI_TAG == TAG_END)
            return EXIT_DONE;
        if ((done = workers_serve(team, &order, &answer)))
            send_wire(&answer, status.MPI_SOURCE, TAG_ANSWER);
        wire_free(&order);
        wire_free(&answer);
    }
    return EXIT_FAILED;
}

/* On every way out, since help, wrong usage and lack of memory all call exit(). */
static void leave(int status, void *)
{
    if (unanswered || (own_rank && status != EXIT_DONE))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILED);
    for (int rank = 1; !own_rank && rank < rank_count; rank++)
        send_wire(&(struct wire){}, rank, TAG_END);
    MPI_Finalize();
}

/* A launcher may give its ranks a terminal of its own, whatever its output is connected to. */
static int lead(const struct team *team, int count, char **arguments)
{
    static const struct command report = {"report", "[DIR] [options]",
                                          "Show where the time went, with the files divided among MPI ranks",
                                          .program = "ittprof-mpi report"};
    const char *first = count > 1 ? arguments[1] : "";
    terminal_ignore();
    if (strcmp(first, "--version") == 0)
        return puts("ittprof-mpi " ITTPROF_VERSION) < 0;
    if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0)
        return run_report_on(team, &report, count, arguments);
    if (strcmp(first, "report") != 0)
        usage_error(&report, "the one command is `report`, as in `mpirun -n 8 ittprof-mpi report DIR`");
    return run_report_on(team, &report, count - 1, arguments + 1);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    on_exit(leave, nullptr);
    struct team team = {(size_t)rank_count, start, collect};
    return own_rank ? serve(&team) : lead(&team, count, arguments);
}
