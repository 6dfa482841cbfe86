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

/* Its metadata describes a loop or a barrier, and not the task that it happens to arrive in. */
bool openmp_is_metadata(const struct entry *entry);

/* The numbers that come with each barrier. `wait` adds up over the team's threads. */
struct openmp_imbalance {
    uint64_t begin, end, wait, reduction;
};

bool openmp_imbalance(const struct entry *entry, struct openmp_imbalance *imbalance);
