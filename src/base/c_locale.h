#pragma once

#include <locale.h>

#include "base/base.h"

/* glibc has the C locale as a static object. FreeBSD allocates one, so it is kept. */
static inline locale_t c_locale(void)
{
    static locale_t kept;
    locale_t locale = LOAD(kept, ACQUIRE);
    if (!locale)
        STORE(kept, locale = newlocale(LC_ALL_MASK, "C", nullptr), RELEASE);
    return locale;
}
