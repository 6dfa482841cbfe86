/* Recordings of awkward shapes, made through ittprof.h. Their metric is "work". */
#include <ittprof.h>

#include "shapes.h"

enum { OBJECT_SIZE = 64, BRANCHES = 16, FEWEST_BYTES = 16, SIZES = 200 };

static ittprof_metric *work;

static void charge(ittprof_node node, ittprof_metric *metric)
{
    if (!ittprof_add(node, metric, ittprof_integer(1)))
        abort();
}

static void leaves(long number)
{
    charge(ittprof_append_name(ITTPROF_ROOT, numbered(number)), work);
}

/* A bushy tree of few names. */
static void paths(long number)
{
    ittprof_node node = ITTPROF_ROOT;
    for (; number; number /= BRANCHES)
        node = ittprof_append_name(node, (char[]){(char)('a' + number % BRANCHES), 0});
    charge(ittprof_append_name(node, "leaf"), work);
}

static void chain(long number)
{
    static ittprof_node node = ITTPROF_ROOT;
    node = ittprof_append_name(node, number % 2 ? "odd" : "even");
    if (number == count - 1)
        charge(node, work);
}

static void metrics(long number)
{
    ittprof_node node = ittprof_append_name(ITTPROF_ROOT, "leaf");
    charge(node, ittprof_define_metric(numbered(number), "items", ITTPROF_INTEGER));
    charge(node, work);
}

static void ranges(long number)
{
    static char *memory;
    memory = memory ? memory : calloc(count, OBJECT_SIZE);
    char *object = memory + number * 7919 % count * OBJECT_SIZE;
    if (!ittprof_name_object(object, OBJECT_SIZE, numbered(number)))
        abort();
    ittprof_sample_address(object, work, ittprof_integer(1), NULL);
}

static void sites(long number)
{
    const ittprof_tracepoint *site = ittprof_make_tracepoint(
        &(ittprof_site){.name = numbered(number), .file = "solver.c", .line = (uint32_t)number});
    ittprof_begin(site);
    charge(ittprof_append_name(ITTPROF_ROOT, "leaf"), work);
    ittprof_end(site);
}

/* None is freed. */
static void blocks(long number)
{
    static void **last;
    void **block = malloc(FEWEST_BYTES + number % SIZES);
    *block = last;
    last = block;
}

int main(int given, char **arguments)
{
    static const struct shape shapes[] = {
        {"leaves", leaves}, {"paths", paths}, {"chain", chain},   {"metrics", metrics},
        {"ranges", ranges}, {"sites", sites}, {"blocks", blocks}, {0}};
    work = ittprof_define_metric("work", "items", ITTPROF_INTEGER);
    return make_shape(shapes, given, arguments);
}
