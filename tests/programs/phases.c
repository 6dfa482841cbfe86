/* Random calls on two threads that take turns, in phases that each use a few kinds of call.
 * usage: phases SEED KINDS, where KINDS has a bit for each kind that a phase may use */
#include <pthread.h>

#include "common.h"

enum { IDS = 1, METADATA = 2, VALUES = 4, SYNC = 8, BY_ID = 16, OVERLAPPED = 32 };
enum { PHASES = 24, CALLS = 2500, DEPTH = 4 };

static __itt_domain *app;
static unsigned seed, allowed;
static pthread_barrier_t turn;

static unsigned below(unsigned limit)
{
    return (unsigned)rand_r(&seed) / 16 % limit;
}

static __itt_id any_id(void)
{
    return __itt_id_make(NULL, 1 + below(40));
}

static void sync_call(void)
{
    static char objects[3];
    void *object = &objects[below(3)];
    unsigned call = below(4);
    if (call == 0)
        __itt_sync_prepare(object);
    else if (call == 1)
        __itt_sync_acquired(object);
    else
        __itt_sync_releasing(object);
}

static void other_call(unsigned kind)
{
    uint64_t value = below(5);
    if (kind == IDS) {
        __itt_id_destroy(app, any_id());
    } else if (kind == METADATA || kind == BY_ID) {
        __itt_metadata_add(app, kind == BY_ID ? any_id() : __itt_null, S("key"), __itt_metadata_u64, 1,
                           &value);
    } else if (kind == VALUES) {
        __itt_counter_inc_delta(__itt_counter_create("items", "app"), value);
        __itt_marker(app, __itt_null, S("marker"), __itt_scope_task);
    } else if (kind == SYNC) {
        sync_call();
    } else if (kind == OVERLAPPED && value % 2) {
        __itt_task_begin_overlapped(app, any_id(), __itt_null, S("overlapped"));
    } else if (kind == OVERLAPPED) {
        __itt_task_end_overlapped(app, any_id());
    }
}

/* Tasks above `floor` come and go, and those below it outlast the phase. */
static void phase(unsigned *depth)
{
    unsigned kinds = below(64) & allowed, floor = 1 + below(DEPTH - 1);
    kinds &= below(64);
    for (int i = 0; i < CALLS; i++) {
        if (below(2)) {
            other_call(kinds & 1U << below(6));
        } else if (*depth <= floor || (*depth < DEPTH + 1 && below(2))) {
            __itt_task_begin(app, kinds & IDS ? any_id() : __itt_null, __itt_null, S(below(2) ? "a" : "b"));
            ++*depth;
        } else {
            __itt_task_end(app);
            --*depth;
        }
    }
}

static void *take_turns(void *second)
{
    unsigned depth = 0;
    for (int i = 0; i < 2 * PHASES; i++) {
        if (i % 2 == !!second)
            phase(&depth);
        pthread_barrier_wait(&turn);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t other;
    CHECK(count == 3);
    seed = (unsigned)atoi(arguments[1]);
    allowed = (unsigned)atoi(arguments[2]);
    app = __itt_domain_create("app");
    pthread_barrier_init(&turn, NULL, 2);
    CHECK(pthread_create(&other, NULL, take_turns, &other) == 0);
    take_turns(NULL);
    return pthread_join(other, NULL);
}
