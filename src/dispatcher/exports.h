/* What libxptifw.so exports. */
#pragma once

#include "base/base.h"
#include "format/xpti_abi.h"

/* Inlines all that a lookup calls. The shorter it is, the more its cache misses overlap with the next one's.
 */
#define FLATTEN __attribute__((flatten))

#define DECLARE_ENTRY_POINT(result, name, parameters) EXPORT result name parameters;
XPTI_ENTRY_POINTS(DECLARE_ENTRY_POINT)

/* Intel's library has it for tests, and no proxy asks for it. */
EXPORT void xptiReset(void);
/* The bytes that the dispatcher holds. */
EXPORT size_t ittprof_xpti_memory(void);
