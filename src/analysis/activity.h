/* Tells code that works from code that spins while it waits. */
#pragma once

#include "analysis/profile.h"

/* Whatever MPI calls is MPI's, and the C library does what its caller does. */
enum activity { WORKING, SCHEDULING, IN_MPI, AS_CALLER, PATHLESS };

enum activity activity_of(const struct place *place);
