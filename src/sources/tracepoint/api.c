/* The tracepoints of ittprof.h. */
#include <errno.h>

#include "ittprof.h"
#include "site/key.h"
#include "sources/itt/itt.h"
#include "sources/tracepoint/tracepoints.h"

/* It is set before the program gets its first tracepoint, and stays 0 if --domains leaves them out. */
static uint32_t domain;

static const ittprof_tracepoint *hand_out(const ittprof_tracepoint *tracepoint)
{
    const struct itt_domain *own =
        tracepoint && !LOAD(domain, ACQUIRE) ? own_domain(TEXT("tracepoint")) : nullptr;
    if (own && own->id > 0)
        STORE(domain, (uint32_t)own->id, RELEASE); /* whoever uses the id finds its name in the recording */
    return tracepoint;
}

const ittprof_tracepoint *ittprof_make_tracepoint(const ittprof_site *site)
{
    if (!ittprof_active() || !site)
        return nullptr;
    int error = errno;
    struct site_key key =
        site_key_of(site->name, site->back_trace, site->file, site->line, site->column, site->address);
    errno = error;
    return site_key_is_empty(&key) ? nullptr : hand_out(tracepoint_of(&key));
}

const ittprof_tracepoint *ittprof_find_tracepoint(uint64_t id)
{
    return ittprof_active() ? hand_out(tracepoint_find(id)) : nullptr;
}

uint64_t ittprof_tracepoint_id(const ittprof_tracepoint *tracepoint)
{
    return tracepoint ? tracepoint->id : 0;
}

ittprof_site ittprof_tracepoint_site(const ittprof_tracepoint *tracepoint)
{
    const struct site_key *key = tracepoint ? tracepoint->key : &(struct site_key){};
    return (ittprof_site){key->name.data, key->file.data, key->line,
                          key->column,    nullptr,        key->back_trace.data};
}

static NOINLINE void emit_in_full(enum record_type type, uint32_t in, uint32_t name)
{
    emit_slow(&(struct event){(uint8_t)type, .domain = in, .name = name});
}

void ittprof_begin(const ittprof_tracepoint *tracepoint)
{
    uint32_t in = likely(tracepoint) ? LOAD(domain, RELAXED) : 0;
    if (likely(in) &&
        unlikely(!emit_compact(&(struct event){REC_TASK_BEGIN, .domain = in, .name = tracepoint->name})))
        emit_in_full(REC_TASK_BEGIN, in, tracepoint->name);
}

void ittprof_end(const ittprof_tracepoint *tracepoint)
{
    uint32_t in = likely(tracepoint) ? LOAD(domain, RELAXED) : 0;
    if (likely(in) && unlikely(!emit_compact(&(struct event){REC_TASK_END})))
        emit_in_full(REC_TASK_END, in, 0);
}
