/* What the C clients of the dispatcher share. Each runs the case that its first argument names. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "dispatcher/exports.h"

#define EXPECT(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _Exit(1)))
#define CASE(name)                               \
    if (argc > 1 && strcmp(argv[1], #name) == 0) \
    return name(), 0

static inline struct xpti_payload payload_at(const char *name, const char *file, uint32_t line)
{
    return (struct xpti_payload){.name = name, .source_file = file, .line_no = line, .flags = XPTI_HAS_NAME};
}

static inline struct xpti_event *visit(struct xpti_payload payload)
{
    uint64_t instance;
    return xptiMakeEvent("visit", &payload, XPTI_EVENT_ALGORITHM, XPTI_ACTIVE, &instance);
}
