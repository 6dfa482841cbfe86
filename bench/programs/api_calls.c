/* What each call of ittprof.h costs, 16 frames deep, beside the floor and glibc's backtrace(). */
#include <execinfo.h>
#include <ittprof.h>

#include "timing.h"

enum { CALLS = 200000, ROUNDS = 5, DEPTH = 16 };

#define SHOW(key, body)                              \
    do {                                             \
        double best = 0;                             \
        for (int round = 0; round < ROUNDS; round++) \
            TIME(best, CALLS, body);                 \
        printf(key " %g\n", best);                   \
    } while (0)

static void time_calls(void)
{
    static char object[64];
    ittprof_metric *metric = ittprof_define_metric("work", "items", ITTPROF_INTEGER);
    ittprof_value one = ittprof_integer(1);
    void *frames[2 * DEPTH];
    size_t depth = (size_t)backtrace(frames, 2 * DEPTH);
    ittprof_node node = ittprof_append_name(ITTPROF_ROOT, "leaf");

    printf("floor %g\n", floor_ns());
    SHOW("backtrace", backtrace(frames, 2 * DEPTH));
    SHOW("sample", ittprof_sample(metric, one, NULL));
    SHOW("sample_address", ittprof_sample_address(object, metric, one, NULL));
    SHOW("capture_creator", ittprof_capture_creator(0));
    SHOW("insert_path", ittprof_insert_path(ITTPROF_ROOT, (uintptr_t *)frames, depth));
    SHOW("append_leaf", ittprof_append_leaf(node, (uintptr_t)time_calls));
    SHOW("append_name", ittprof_append_name(node, "interpreted_function"));
    SHOW("define_metric", ittprof_define_metric("work", "items", ITTPROF_INTEGER));
    SHOW("add", ittprof_add(node, metric, one));
    SHOW("name_object", ittprof_name_object(object, sizeof object, "object"));
}

__attribute__((noinline)) static void descend(int levels)
{
    levels ? descend(levels - 1) : time_calls();
    __asm__ volatile("");
}

int main(void)
{
    descend(DEPTH - 5); /* main, and the three below it */
    return 0;
}
