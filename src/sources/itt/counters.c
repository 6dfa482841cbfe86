/* Counters. Each record holds the value after its call, so any part of a recording reads true alone. */
#include "base/put.h"
#include "recorder/arena.h"
#include "recorder/print.h"
#include "sources/itt/itt.h"

struct counter {
    /* The value and the number of changes so far, which change together. The number tells the reader which
     * of two racing records is the later one. */
    union state {
        unsigned __int128 both;
        struct {
            uint64_t value, serial;
        };
    } state;
    uint32_t domain, name;
    bool off;
    struct itt_counter handle;
};

static void set_up_counter(struct name *name, const void *model)
{
    struct counter *counter = memory_forever(sizeof *counter);
    if (counter) {
        *counter = *(const struct counter *)model;
        counter->handle.counter = counter;
    }
    *(struct counter **)name->handle = counter;
}

static struct counter *own_counter(const char *name, const char *domain, int type, bool *created)
{
    const struct itt_domain *in = own_domain(text_of(domain));
    const struct itt_string *called = name ? own_string(text_of(name)) : nullptr;
    if (!in || !called || !value_size((unsigned)type))
        return nullptr;
    struct counter model = {.domain = (uint32_t)in->id,
                            .name = (uint32_t)called->id,
                            .off = in->id == DOMAIN_OFF,
                            .handle = {.name = called->text, .domain = in->name, .type = type}};
    struct object_key key = {OBJECT_COUNTER, (uintptr_t)in, (uintptr_t)called, (unsigned)type};
    struct counter **own = own_object(key, set_up_counter, &model, created);
    return own ? *own : nullptr;
}

struct counter *adopt_counter(struct itt_counter *handle)
{
    struct counter *counter =
        own_counter(either_text(handle->name, handle->wide_name),
                    either_text(handle->domain, handle->wide_domain), handle->type, nullptr);
    STORE(handle->counter, counter, RELEASE);
    return counter;
}

/* NULL if there is nothing to record. */
static ALWAYS_INLINE struct counter *counter_of(struct itt_counter *handle, const char *function)
{
    struct counter *counter = likely(handle) ? LOAD(handle->counter, ACQUIRE) : nullptr;
    if (unlikely(!counter) && !(handle && (counter = adopt_counter(handle)))) {
        log_odd_call(function, INCORRECT_CALL);
        return nullptr;
    }
    if (unlikely(counter->off))
        return locals.unproven = false, nullptr;
    return counter;
}

/* Keeps the bits of the old value that are in `keep`, and adds `value`. */
static ALWAYS_INLINE union state change(struct counter *counter, uint64_t keep, uint64_t value)
{
    union state old = {.value = LOAD(counter->state.value, RELAXED),
                       .serial = LOAD(counter->state.serial, RELAXED)};
    for (;;) {
        union state new = {.value = (old.value & keep) + value, .serial = old.serial + 1};
        unsigned __int128 seen = __sync_val_compare_and_swap(&counter->state.both, old.both, new.both);
        if (likely(seen == old.both))
            return new;
        old.both = seen;
    }
}

#define COUNTER_EVENT(record, counter, now)                                                        \
    (uint8_t)(record), .domain = (counter)->domain, .name = (counter)->name, .value = (now).value, \
        .variant = (unsigned)(counter)->handle.type, .serial = (now).serial

static NOINLINE void emit_change(enum record_type type, const struct counter *counter, union state now)
{
    EMIT(COUNTER_EVENT(type, counter, now));
}

static ALWAYS_INLINE void update(enum record_type type, struct counter *counter, uint64_t keep,
                                 uint64_t value)
{
    union state now = change(counter, keep, value);
    if (unlikely(!emit_fast(&(struct event){COUNTER_EVENT(type, counter, now)}, FORMS_FIXED)))
        emit_change(type, counter, now);
}

/* The API steps only unsigned 64-bit counters. */
static ALWAYS_INLINE void step(enum record_type type, struct itt_counter *handle, uint64_t delta,
                               const char *function)
{
    struct counter *counter = counter_of(handle, function);
    if (counter && counter->handle.type != VALUE_U64)
        log_odd_call(function, INCORRECT_CALL);
    else if (counter)
        update(type, counter, UINT64_MAX, delta);
}

/* These calls name a counter whatever the domain, so it stays in the domain that used it first. */
static void step_by_name(enum record_type type, const struct itt_domain *domain, struct itt_string *name,
                         uint64_t delta, const char *function)
{
    if (!domain_id(domain, function))
        return;
    struct counter *counter = name ? LOAD(name->counter, ACQUIRE) : nullptr;
    struct itt_string *own = !counter && name ? own_string(text_of(string_text(name))) : nullptr;
    if (own) {
        struct counter *first = own_counter(own->text, domain_name(domain), VALUE_U64, nullptr);
        if (__atomic_compare_exchange_n(&own->counter, &counter, first, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            counter = first;
        STORE(name->counter, counter, RELEASE);
    }
    if (counter)
        update(type, counter, UINT64_MAX, delta);
    else
        log_odd_call(function, INCORRECT_CALL);
}

static ALWAYS_INLINE void set(enum record_type type, struct itt_counter *handle, const void *value,
                              const char *function)
{
    struct counter *counter = counter_of(value ? handle : nullptr, function);
    if (counter)
        update(type, counter, 0, value_bits(value, (unsigned)counter->handle.type));
}

struct itt_counter *itt_counter_create_typed(const char *name, const char *domain, int type)
{
    bool created;
    struct counter *counter = own_counter(name, domain, type, &created);
    if (!counter) {
        ODD_CALL("Cannot create counter object");
        return nullptr;
    }
    LOG_FUNC_CALL_INFO("name=%s, domain=%s, type=%d (%s)", name, counter->handle.domain, type,
                       created ? "created new counter" : "counter already exists");
    return &counter->handle;
}

struct itt_counter *itt_counter_create(const char *name, const char *domain)
{
    return itt_counter_create_typed(name, domain, VALUE_U64);
}

struct itt_counter *itt_counter_create_v3(const struct itt_domain *domain, const char *name, int type)
{
    return itt_counter_create_typed(name, domain_name(domain), type);
}

/* The handle stays valid, and the next counter of that name starts from zero. */
void itt_counter_destroy(struct itt_counter *handle)
{
    struct counter *counter = counter_of(handle, __func__);
    if (!counter)
        return;
    change(counter, 0, 0);
    EMIT(REC_COUNTER_DESTROY, .domain = counter->domain, .name = counter->name);
}

void itt_counter_inc(struct itt_counter *handle)
{
    step(REC_COUNTER_INC, handle, 1, __func__);
}

void itt_counter_inc_delta(struct itt_counter *handle, uint64_t delta)
{
    step(REC_COUNTER_INC_DELTA, handle, delta, __func__);
}

void itt_counter_dec(struct itt_counter *handle)
{
    step(REC_COUNTER_DEC, handle, UINT64_MAX, __func__);
}

void itt_counter_dec_delta(struct itt_counter *handle, uint64_t delta)
{
    step(REC_COUNTER_DEC_DELTA, handle, -delta, __func__);
}

void itt_counter_inc_v3(const struct itt_domain *domain, struct itt_string *name)
{
    step_by_name(REC_COUNTER_INC_V3, domain, name, 1, __func__);
}

void itt_counter_inc_delta_v3(const struct itt_domain *domain, struct itt_string *name, uint64_t delta)
{
    step_by_name(REC_COUNTER_INC_DELTA_V3, domain, name, delta, __func__);
}

void itt_counter_dec_v3(const struct itt_domain *domain, struct itt_string *name)
{
    step_by_name(REC_COUNTER_DEC_V3, domain, name, UINT64_MAX, __func__);
}

void itt_counter_dec_delta_v3(const struct itt_domain *domain, struct itt_string *name, uint64_t delta)
{
    step_by_name(REC_COUNTER_DEC_DELTA_V3, domain, name, -delta, __func__);
}

void itt_counter_set_value(struct itt_counter *handle, const void *value)
{
    set(REC_COUNTER_SET, handle, value, __func__);
}

void itt_counter_set_value_v3(struct itt_counter *handle, const void *value)
{
    set(REC_COUNTER_SET_V3, handle, value, __func__);
}

void itt_counter_set_value_ex(struct itt_counter *handle, const struct itt_clock *clock, uint64_t timestamp,
                              const void *value)
{
    struct counter *counter = counter_of(value ? handle : nullptr, __func__);
    if (!counter)
        return;
    unsigned type = (unsigned)counter->handle.type;
    union state now = change(counter, 0, value_bits(value, type));
    EMIT_AT(clock, timestamp, COUNTER_EVENT(REC_COUNTER_SET_EX, counter, now));
}

static bool context_is_sound(const struct itt_context *context)
{
    return context->value && context->type > 0 && context->type <= CONTEXT_LAST;
}

static struct text context_text(const struct itt_context *context, char digits[NUMBER_ROOM])
{
    if (context->type > CONTEXT_LAST_TEXT)
        return (struct text){digits,
                             (size_t)(put_unsigned(digits, value_bits(context->value, VALUE_U64)) - digits)};
    return text_of(HAS_WIDE_TEXT && context->type % 2 == 0 ? keep_wide(context->value) : context->value);
}

void itt_bind_context_metadata_to_counter(struct itt_counter *handle, size_t count,
                                          const struct itt_context *contexts)
{
    struct counter *counter = counter_of(contexts && count ? handle : nullptr, __func__);
    if (!counter)
        return;
    char digits[NUMBER_ROOM];
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        if (context_is_sound(&contexts[i]))
            size += 2 + context_text(&contexts[i], digits).length;
        else
            emit_tally(TALLY_ODD);

    /* Each item is its type in one byte, its value as text, and a zero. */
    struct printed scratch;
    char *start = print_scratch(&scratch, size), *at = start;
    for (size_t i = 0; start && i < count; i++) {
        if (!context_is_sound(&contexts[i]))
            continue;
        *at++ = (char)contexts[i].type;
        struct text text = context_text(&contexts[i], digits);
        at = put_bytes(at, text.data, text.length);
        *at++ = 0;
    }
    if (start)
        EMIT(REC_COUNTER_CONTEXT, .domain = counter->domain, .name = counter->name, .value = count,
             .variant = (unsigned)counter->handle.type, .data = {start, (size_t)(at - start)});
    else
        emit_tally(TALLY_LOST);
    print_finish(&scratch);
}
