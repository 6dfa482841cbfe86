/* Metadata and histograms. */
#include "recorder/arena.h"
#include "recorder/print.h"
#include "sources/itt/itt.h"

/* The bytes of `count` numbers; `data` is NULL if there are none or the arguments make no sense. */
static ALWAYS_INLINE struct text numbers(int type, size_t count, const void *data)
{
    size_t size = value_size((unsigned)type);
    /* One past the limit, so that the sink counts it as lost. */
    return size && count && data ? (struct text){data, MIN(count, EVENT_DATA_LIMIT + 1) * size}
                                 : (struct text){};
}

static ALWAYS_INLINE uint32_t key_id(struct itt_string *key)
{
    return key ? string_id(key) : 0;
}

void itt_metadata_add(const struct itt_domain *domain, struct id id, struct itt_string *key, int type,
                      size_t count, const void *data)
{
    uint32_t in = DOMAIN_ID(domain), called = key_id(key);
    struct text bytes = numbers(type, count, data);
    if (in && !bytes.data)
        ODD_CALL(INCORRECT_CALL);
    else if (in)
        EMIT_HOT(REC_METADATA, .domain = in, .name = called, .id = id, .variant = (unsigned)type,
                 .data = bytes);
}

void itt_metadata_str_add(const struct itt_domain *domain, struct id id, struct itt_string *key,
                          const char *data, size_t length)
{
    uint32_t in = DOMAIN_ID(domain), called = key_id(key);
    struct text text = counted_text(data, (int64_t)length);
    if (in && !data)
        ODD_CALL(INCORRECT_CALL);
    else if (in)
        EMIT_HOT(REC_METADATA_STRING, .domain = in, .name = called, .id = id, .data = text);
}

void itt_metadata_add_with_scope(const struct itt_domain *domain, int scope, struct itt_string *key, int type,
                                 size_t count, const void *data)
{
    uint32_t in = DOMAIN_ID(domain);
    struct text bytes = numbers(type, count, data);
    if (in && !bytes.data)
        ODD_CALL(INCORRECT_CALL);
    else if (in)
        EMIT(REC_METADATA_SCOPED, .domain = in, .name = key_id(key), .value = (unsigned)scope,
             .variant = (unsigned)type, .data = bytes);
}

void itt_metadata_str_add_with_scope(const struct itt_domain *domain, int scope, struct itt_string *key,
                                     const char *data, size_t length)
{
    uint32_t in = DOMAIN_ID(domain);
    if (in && !data)
        ODD_CALL(INCORRECT_CALL);
    else if (in)
        EMIT(REC_METADATA_STRING_SCOPED, .domain = in, .name = key_id(key), .value = (unsigned)scope,
             .data = counted_text(data, (int64_t)length));
}

/* `id` is NULL for the current task. */
static void add_formatted(const char *function, const struct itt_domain *domain, const struct id *id,
                          const struct itt_string *handle, va_list arguments)
{
    const char *format = string_text(handle);
    uint32_t in = domain_id(domain, function);
    if (in && !format)
        log_odd_call(function, INCORRECT_CALL);
    if (!in || !format)
        return;
    bool trusted = !arguments_are_doubtful(!id) || !strchr(format, '%');
    if (trusted && recording_is_paused() && thread_known())
        return;
    struct printed printed;
    bool formatted = trusted && print_start(&printed, format, arguments);
    struct text text = formatted ? printed.text : text_of(format);
    if (!formatted)
        emit_tally(TALLY_ODD); /* the format alone is kept */
    if (id)
        EMIT(REC_METADATA_FORMATTED_OVERLAPPED, .domain = in, .id = *id, .data = text);
    else
        EMIT_HOT(REC_METADATA_FORMATTED, .domain = in, .data = text);
    if (formatted)
        print_finish(&printed);
}

void itt_formatted_metadata_add(const struct itt_domain *domain, struct itt_string *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(__func__, domain, nullptr, format, arguments);
    va_end(arguments);
}

void itt_formatted_metadata_add_overlapped(const struct itt_domain *domain, struct id id,
                                           struct itt_string *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(__func__, domain, &id, format, arguments);
    va_end(arguments);
}

static void set_up_histogram(struct name *name, const void *model)
{
    struct itt_histogram *histogram = memory_forever(sizeof *histogram);
    if (histogram)
        *histogram = *(const struct itt_histogram *)model;
    *(struct itt_histogram **)name->handle = histogram;
}

static struct itt_histogram *own_histogram(const struct itt_domain *domain, const char *name, int x_type,
                                           int y_type, bool *created)
{
    const struct itt_domain *in = domain ? own_domain(text_of(domain_name(domain))) : nullptr;
    const struct itt_string *called = name ? own_string(text_of(name)) : nullptr;
    if (!in || !called)
        return nullptr;
    struct itt_histogram model = {in, called->text, .x_type = x_type, .y_type = y_type, .id = called->id};
    struct object_key key = {OBJECT_HISTOGRAM, (uintptr_t)in, (uintptr_t)called,
                             (uint64_t)(unsigned)x_type << 32 | (unsigned)y_type};
    struct itt_histogram **own = own_object(key, set_up_histogram, &model, created);
    return own ? *own : nullptr;
}

uint32_t adopt_histogram(struct itt_histogram *histogram)
{
    const struct itt_histogram *own =
        own_histogram(histogram->domain, either_text(histogram->name, histogram->wide_name),
                      histogram->x_type, histogram->y_type, nullptr);
    STORE(histogram->id, own ? own->id : 0, RELEASE);
    return own ? (uint32_t)own->id : 0;
}

struct itt_histogram *itt_histogram_create(const struct itt_domain *domain, const char *name, int x_type,
                                           int y_type)
{
    bool created;
    struct itt_histogram *histogram = own_histogram(domain, name, x_type, y_type, &created);
    if (!histogram)
        ODD_CALL("Cannot create histogram object");
    else
        LOG_FUNC_CALL_INFO("domain=%s, name=%s, x_type=%d, y_type=%d (%s)", histogram->domain->name, name,
                           x_type, y_type, created ? "created new histogram" : "histogram already exists");
    return histogram;
}

void itt_histogram_submit(struct itt_histogram *histogram, size_t length, const void *x, const void *y)
{
    if (!histogram || !histogram->domain) {
        ODD_CALL(histogram ? "Histogram domain is NULL" : "Histogram is NULL");
        return;
    }
    uint32_t in = DOMAIN_ID(histogram->domain), called = (uint32_t)LOAD(histogram->id, ACQUIRE);
    struct text xs = numbers(histogram->x_type, length, x), ys = numbers(histogram->y_type, length, y);
    if (in && (!ys.data || (x && !xs.data)))
        ODD_CALL(INCORRECT_CALL);
    else if (in)
        EMIT(REC_HISTOGRAM, .domain = in, .name = called ? called : adopt_histogram(histogram),
             .variant = (unsigned)histogram->y_type, .data = ys, .value = (unsigned)histogram->x_type,
             .more = xs);
}
