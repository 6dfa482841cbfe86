/* How libomp describes its regions. */
#pragma once

#include "pairing/entry.h"

struct openmp_place {
    struct text function, file, construct; /* the construct is "parallel", "barrier" or the like */
    unsigned long line, threads;
};

/* Reads the domain of a frame: function$omp$construct[:threads]@file:line[:column] */
bool openmp_parse_frame(const struct text *domain, struct openmp_place *place);
/* Reads the name of a sync object or a mark: [construct-];file;function;line;column;; */
bool openmp_parse_location(const struct text *name, struct openmp_place *place);

/* Reads a name that the reader gave to a place: function (file:line) */
bool openmp_parse_name(const struct text *name, struct openmp_place *place);
/* Whether a frame's domain is that of a stretch that ends at a barrier. Those divide the regions. */
bool openmp_is_stretch(const struct text *domain);
/* libomp's first call is a mark that gives its version. */
bool openmp_is_greeting(const struct text *name);

/* Its metadata describes a loop or a barrier, and not the task that it happens to arrive in. */
bool openmp_is_metadata(const struct entry *entry);

/* The numbers that come with each barrier. `wait` adds up over the team's threads. */
struct openmp_imbalance {
    uint64_t begin, end, wait, reduction;
};

bool openmp_imbalance(const struct entry *entry, struct openmp_imbalance *imbalance);

/* What libomp has said about a parallel region, which it reports last, on the thread that began it. */
struct openmp_region {
    uint64_t barrier_wait; /* over all threads of the team */
    uint64_t iterations;   /* of its loops */
    uint32_t schedules;    /* a bit for each that its loops use */
    bool complete;
    uint64_t duration; /* once it is complete, whatever the filters clip */
};

/* Give it all of a thread's entries, with times in nanoseconds, before their spans are delivered. */
void openmp_follow(struct openmp_region *region, const struct entry *entry);

enum { SCHEDULES_ROOM = sizeof "static+dynamic+guided" };
struct text openmp_schedules(char room[SCHEDULES_ROOM], uint32_t schedules);
