#pragma once

#include "format/xpti_abi.h"

/* The event behind what xptiCreateTracepoint returned. */
struct xpti_event *tracepoint_event(const struct xpti_interface *tracepoint);
