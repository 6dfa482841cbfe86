/* Tasks in every form, and the ids and relations that tie them together. */
#include "sources/itt/itt.h"

static NOINLINE void begin_in_full(const struct itt_domain *domain, const struct id *id,
                                   const struct id *parent, struct itt_string *name)
{
    uint32_t in = domain_id(domain, "itt_task_begin"), called = in ? string_id(name) : 0;
    if (in && !emit_hidden_task(true))
        emit_slow(&(struct event){REC_TASK_BEGIN, .domain = in, .name = called, .id = *id, .other = *parent});
}

/* For ids of __itt_id_make, which never sets the third number. */
static NOINLINE bool begin_with_ids(uint32_t domain, uint32_t name, const struct id *id,
                                    const struct id *parent)
{
    return !(id->d3 | parent->d3) &&
           emit_fast(&(struct event){REC_TASK_BEGIN, .domain = domain, .name = name, .id = {id->d1, id->d2},
                                     .other = {parent->d1, parent->d2}},
                     FORMS_FIXED);
}

void itt_task_begin(const struct itt_domain *domain, struct id id, struct id parent, struct itt_string *name)
{
    int in = likely(domain) ? LOAD(domain->id, ACQUIRE) : 0,
        called = likely(name) ? LOAD(name->id, ACQUIRE) : 0;
    if (likely(in > 0 && called > 0)) {
        if (likely(!(id.d1 | id.d2 | id.d3 | parent.d1 | parent.d2 | parent.d3))
                ? emit_compact(
                      &(struct event){REC_TASK_BEGIN, .domain = (uint32_t)in, .name = (uint32_t)called})
                : begin_with_ids((uint32_t)in, (uint32_t)called, &id, &parent))
            return;
    }
    begin_in_full(domain, &id, &parent, name);
}

static NOINLINE void end_in_full(const struct itt_domain *domain)
{
    uint32_t in = domain_id(domain, "itt_task_end");
    if (in && !emit_hidden_task(false))
        emit_slow(&(struct event){REC_TASK_END, .domain = in});
}

void itt_task_end(const struct itt_domain *domain)
{
    if (unlikely(!domain || LOAD(domain->id, RELAXED) <= 0 || !emit_compact(&(struct event){REC_TASK_END})))
        end_in_full(domain);
}

/* Code outside any module keeps its address, for the reader to look up among the JIT's methods. */
static void name_function(struct event *event, const void *function)
{
    if (!function)
        emit_tally(TALLY_ODD);
    event->name = place_id(NAME_FUNCTION, function);
    event->address = event->name ? 0 : (uintptr_t)function;
}

void itt_task_begin_fn(const struct itt_domain *domain, struct id id, struct id parent, const void *function)
{
    struct event event = {REC_TASK_BEGIN_FN, .domain = DOMAIN_ID(domain), .id = id, .other = parent};
    if (!event.domain)
        return;
    name_function(&event, function);
    emit(&event);
}

void itt_task_begin_fn_ex(const struct itt_domain *domain, const struct itt_clock *clock, uint64_t timestamp,
                          struct id id, struct id parent, const void *function)
{
    struct event event = {REC_TASK_BEGIN_FN_EX, .domain = DOMAIN_ID(domain), .id = id, .other = parent};
    if (!event.domain)
        return;
    name_function(&event, function);
    emit_at(&event, clock, timestamp);
}

void itt_task_begin_ex(const struct itt_domain *domain, const struct itt_clock *clock, uint64_t timestamp,
                       struct id id, struct id parent, struct itt_string *name)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_TASK_BEGIN_EX, .domain = in, .name = string_id(name), .id = id,
                .other = parent);
}

void itt_task_end_ex(const struct itt_domain *domain, const struct itt_clock *clock, uint64_t timestamp)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_TASK_END_EX, .domain = in);
}

/* The API forbids a null id here. Such a task is still kept, and paired within its thread. */
static struct id required(struct id id)
{
    if (unlikely(id_is_null(id)))
        emit_tally(TALLY_ODD);
    return id;
}

void itt_task_begin_overlapped(const struct itt_domain *domain, struct id id, struct id parent,
                               struct itt_string *name)
{
    uint32_t in = DOMAIN_ID(domain);
    if (!in)
        return;
    uint32_t called = string_id(name);
    required(id);
    EMIT_HOT(REC_OVERLAPPED_BEGIN, .domain = in, .name = called, .id = id, .other = parent);
}

void itt_task_begin_overlapped_ex(const struct itt_domain *domain, const struct itt_clock *clock,
                                  uint64_t timestamp, struct id id, struct id parent, struct itt_string *name)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_OVERLAPPED_BEGIN_EX, .domain = in, .name = string_id(name),
                .id = required(id), .other = parent);
}

void itt_task_end_overlapped(const struct itt_domain *domain, struct id id)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_HOT(REC_OVERLAPPED_END, .domain = in, .id = id);
}

void itt_task_end_overlapped_ex(const struct itt_domain *domain, const struct itt_clock *clock,
                                uint64_t timestamp, struct id id)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_OVERLAPPED_END_EX, .domain = in, .id = id);
}

void itt_task_group(const struct itt_domain *domain, struct id id, struct id parent, struct itt_string *name)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT(REC_TASK_GROUP, .domain = in, .name = string_id(name), .id = required(id), .other = parent);
}

void itt_id_create(const struct itt_domain *domain, struct id id)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_HOT(REC_ID_CREATE, .domain = in, .id = id);
}

void itt_id_create_ex(const struct itt_domain *domain, const struct itt_clock *clock, uint64_t timestamp,
                      struct id id)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_ID_CREATE_EX, .domain = in, .id = id);
}

void itt_id_destroy(const struct itt_domain *domain, struct id id)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_HOT(REC_ID_DESTROY, .domain = in, .id = id);
}

void itt_id_destroy_ex(const struct itt_domain *domain, const struct itt_clock *clock, uint64_t timestamp,
                       struct id id)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_ID_DESTROY_EX, .domain = in, .id = id);
}

void itt_relation_add(const struct itt_domain *domain, struct id head, int relation, struct id tail)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT(REC_RELATION, .domain = in, .id = head, .variant = (unsigned)relation, .other = tail);
}

void itt_relation_add_ex(const struct itt_domain *domain, const struct itt_clock *clock, uint64_t timestamp,
                         struct id head, int relation, struct id tail)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_RELATION_EX, .domain = in, .id = head, .variant = (unsigned)relation,
                .other = tail);
}

void itt_relation_add_to_current(const struct itt_domain *domain, int relation, struct id tail)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT(REC_RELATION_CURRENT, .domain = in, .variant = (unsigned)relation, .other = tail);
}

void itt_relation_add_to_current_ex(const struct itt_domain *domain, const struct itt_clock *clock,
                                    uint64_t timestamp, int relation, struct id tail)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_RELATION_CURRENT_EX, .domain = in, .variant = (unsigned)relation,
                .other = tail);
}
