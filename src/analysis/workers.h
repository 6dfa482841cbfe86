/* Shares the reading of a recording among processes.
 *
 * A worker that gets an order for some files and some workers hands the later half of both on, again and
 * again, reads the files that it is left with, and merges the answers in the order of the files. So the
 * reduction is a tree, and only the first worker lists the folder and names the code. */
#pragma once

#include "analysis/summary.h"
#include "analysis/wire.h"

/* How workers reach each other. They are numbered from 0, and each gets at most one order. */
struct team {
    size_t size;
    /* Has the worker call workers_serve(). Returns a handle, or -1 if the work must be done without it. */
    int64_t (*start)(const struct team *team, size_t worker, struct wire *order);
    bool (*collect)(int64_t handle, struct wire *answer);
};

/* Forked processes. A `size` of 0 is one for each core, as far as the recording is worth it. */
struct team team_of_forks(size_t size, const struct recording *recording, const struct filter *filter);

/* Reads all files into a summary that has been started. Fails if any worker does. */
bool workers_read(const struct team *team, struct summary *summary);
bool workers_serve(const struct team *team, struct wire *order, struct wire *answer);

/* What reading a file costs, in bytes. */
uint64_t file_cost(const struct file_facts *facts, const struct filter *filter);
