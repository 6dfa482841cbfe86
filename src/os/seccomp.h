/* What a seccomp filter would do to the calls that recording makes. */
#pragma once

#include <linux/filter.h>

#include "base/base.h"

enum confinement {
    CONFINED_LOOSELY,      /* a call may fail, and that is all */
    CONFINED_TO_MAPPINGS,  /* a file that is mapped can be filled, and none opened */
    CONFINED_FROM_MAPPING, /* not even that */
};

/* The filter must be readable. Whatever it decides by a call's arguments is taken to go against us. */
enum confinement seccomp_judge(const struct sock_fprog *filter);
