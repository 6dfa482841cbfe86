/* Spans that are not tasks, and points in time: regions, frames, markers, events and marks. */
#include "sources/itt/itt.h"

enum { ITT_ERROR = -1 };

void itt_region_begin(const struct itt_domain *domain, struct id id, struct id parent,
                      struct itt_string *name)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT(REC_REGION_BEGIN, .domain = in, .name = string_id(name), .id = id, .other = parent);
}

void itt_region_end(const struct itt_domain *domain, struct id id)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT(REC_REGION_END, .domain = in, .id = id);
}

static void emit_frame(enum record_type type, uint32_t domain, const struct id *id)
{
    if (domain)
        EMIT((uint8_t)type, .domain = domain, .id = id ? *id : (struct id){});
}

void itt_frame_begin_v3(const struct itt_domain *domain, const struct id *id)
{
    emit_frame(REC_FRAME_BEGIN, DOMAIN_ID(domain), id);
}

void itt_frame_end_v3(const struct itt_domain *domain, const struct id *id)
{
    emit_frame(REC_FRAME_END, DOMAIN_ID(domain), id);
}

void itt_frame_submit_v3(const struct itt_domain *domain, const struct id *id, uint64_t begin, uint64_t end)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in && end < begin)
        emit_tally(TALLY_ODD);
    if (in)
        EMIT_AT(nullptr, end, REC_FRAME_SUBMIT, .domain = in, .id = id ? *id : (struct id){}, .since = begin);
}

struct itt_domain *itt_frame_create(const char *name)
{
    locals.unproven = false;
    return itt_domain_create(name);
}

void itt_frame_begin(const struct itt_domain *domain)
{
    emit_frame(REC_OLD_FRAME_BEGIN, DOMAIN_ID(domain), nullptr);
}

void itt_frame_end(const struct itt_domain *domain)
{
    emit_frame(REC_OLD_FRAME_END, DOMAIN_ID(domain), nullptr);
}

void itt_marker(const struct itt_domain *domain, struct id id, struct itt_string *name, int scope)
{
    uint32_t in = DOMAIN_ID(domain), called = in ? string_id(name) : 0;
    if (in && likely(id_is_null(id)))
        EMIT_HOT(REC_MARKER, .domain = in, .name = called, .variant = (unsigned)scope);
    else if (in)
        EMIT_HOT(REC_MARKER, .domain = in, .name = called, .variant = (unsigned)scope, .id = id);
}

void itt_marker_ex(const struct itt_domain *domain, const struct itt_clock *clock, uint64_t timestamp,
                   struct id id, struct itt_string *name, int scope)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in)
        EMIT_AT(clock, timestamp, REC_MARKER_EX, .domain = in, .name = string_id(name),
                .variant = (unsigned)scope, .id = id);
}

/* An event's or a mark's number is the id of its name. */
static int create_event(const char *function, const char *name, int length)
{
    locals.unproven = false;
    const struct itt_string *own = name ? own_string(counted_text(name, length)) : nullptr;
    if (!own) {
        log_odd_call(function, INCORRECT_CALL);
        return ITT_ERROR;
    }
    if (sink_keeps_log())
        log_call("INFO", function, "function args: ", "name=%s", own->text);
    return own->id;
}

static int emit_event(enum record_type type, int number, const char *parameter)
{
    if (!names_string((unsigned)number)) {
        log_odd_call(record_infos[type].function.data + strlen("__"), INCORRECT_CALL);
        return ITT_ERROR;
    }
    struct text text = text_of(parameter);
    EMIT_HOT((uint8_t)type, .name = (unsigned)number, .data = text);
    return 0;
}

int itt_event_create(const char *name, int length)
{
    return create_event(__func__, name, length);
}

int itt_event_start(int event)
{
    return emit_event(REC_EVENT_START, event, nullptr);
}

int itt_event_end(int event)
{
    return emit_event(REC_EVENT_END, event, nullptr);
}

int itt_mark_create(const char *name)
{
    return create_event(__func__, name, 0);
}

int itt_mark(int mark, const char *parameter)
{
    return emit_event(REC_MARK, mark, parameter);
}

int itt_mark_off(int mark)
{
    return emit_event(REC_MARK_OFF, mark, nullptr);
}

int itt_mark_global(int mark, const char *parameter)
{
    return emit_event(REC_MARK_GLOBAL, mark, parameter);
}

int itt_mark_global_off(int mark)
{
    return emit_event(REC_MARK_GLOBAL_OFF, mark, nullptr);
}

static void number_region(struct name *name, const void *)
{
    enum { PT_REGIONS = 8 }; /* the last is shared by all that come too late */
    static unsigned char count;
    name->handle[0] = count < PT_REGIONS - 1 ? count++ : count;
}

/* Only the name reaches a collector: the region's begin and end are patterns of code for the hardware. */
unsigned char itt_pt_region_create(const char *name)
{
    uint32_t called = intern_string(name);
    const unsigned char *region =
        own_object((struct object_key){OBJECT_PT, .first = called}, number_region, nullptr, nullptr);
    EMIT(REC_PT_REGION, .name = called, .value = region ? *region : 0);
    return region ? *region : 0;
}
