#include "reader/visitor_pair.h"

#define CALL(visitor, function, ...) \
    ((visitor)->function ? (visitor)->function((visitor)->context, __VA_ARGS__) : (void)0)
#define CALL_BOTH(context, ...)                                    \
    (CALL(((struct visitor_pair *)(context))->first, __VA_ARGS__), \
     CALL(((struct visitor_pair *)(context))->second, __VA_ARGS__))

static void both_process_begin(void *context, const struct process *process)
{
    CALL_BOTH(context, process_begin, process);
}

static void both_begin(void *context, const struct span *span, const struct track *track)
{
    CALL_BOTH(context, begin, span, track);
}

static void both_end(void *context, const struct span *span, const struct track *track)
{
    CALL_BOTH(context, end, span, track);
}

static void both_entry(void *context, const struct entry *entry, const struct track *track)
{
    CALL_BOTH(context, entry, entry, track);
}

static void both_sample(void *context, const struct sample *sample, const struct track *track)
{
    CALL_BOTH(context, sample, sample, track);
}

static void both_track(void *context, const struct process *process, const struct track *track)
{
    CALL_BOTH(context, track, process, track);
}

static void both_code(void *context, const struct process *process, const struct code_range *code)
{
    CALL_BOTH(context, code, process, code);
}

struct visitor visitor_of_pair(struct visitor_pair *pair)
{
    const struct visitor *a = pair->first, *b = pair->second;
#define EITHER(function) .function = a->function || b->function ? both_##function : nullptr
    return (struct visitor){pair,
                            .every_call = a->every_call || b->every_call,
                            .attributes = a->attributes || b->attributes,
                            .paths = a->paths || b->paths,
                            EITHER(process_begin),
                            EITHER(begin),
                            EITHER(end),
                            EITHER(entry),
                            EITHER(sample),
                            EITHER(track),
                            EITHER(code),
                            .stop = a->stop ? a->stop : b->stop};
#undef EITHER
}
