/* How `record` makes a SYCL runtime report to us. */
#pragma once

#include "base/base.h"

enum xpti_dispatcher { XPTI_SYSTEM, XPTI_BUILTIN, XPTI_OFF };

struct xpti_settings {
    enum xpti_dispatcher dispatcher;
    bool detail;
    uint64_t budget; /* or 0 for the default */
};

const char *option_xpti(const char *text, void *dispatcher);
bool set_xpti(const struct xpti_settings *settings);
