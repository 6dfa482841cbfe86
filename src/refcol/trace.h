/* The drop-in's JSON mode: pairs each call with those before it, as the reader would later, and writes the
 * trace events for it. */
#pragma once

#include "base/put.h"
#include "pairing/pairing.h"

/* The open tasks of a thread or of a track. */
struct stack {
    struct span *tasks;
    size_t depth, capacity;
    uint32_t tid;
};

struct tracer {
    struct stack own, *track;
    struct pairing_thread pairing;
};

/* Under the guard, as are the next three. */
void trace_start(void);
void trace_thread_end(struct tracer *tracer);
/* Whether a thread was killed while it changed the open spans that threads share. If so, each thread must
 * forget its part of them, and the trace start again. */
bool trace_is_torn(void);
void trace_thread_forget(struct tracer *tracer);
/* `nested` says that a call which this one interrupted may still be using the stack. */
void trace_entry(struct tracer *tracer, struct out *out, struct entry *entry, bool nested);
/* Takes no lock, and fails for anything that would need one. */
bool trace_plain_task(struct tracer *tracer, struct out *out, const struct entry *entry);
