/* What the files of the ITT source share: the slots' functions, and handles turned into ids. */
#pragma once

#include "recorder/emit.h"
#include "sources/itt/abi.h"
#include "sources/itt/log.h"

struct heap_function;

#define SLOT(result, name, parameters) result itt_##name parameters;
#define COUNTED(name)
#define UNBOUND(name)
#include "sources/itt/slots.def"

enum { DOMAIN_OFF = -1 };

/* A handle is adopted by writing our id into it. That works for those of a static part too, which the program
 * keeps using for ever. Both return 0 if there is nothing to record. */
uint32_t adopt_domain(const struct itt_domain *domain, const char *function) COLD;
uint32_t adopt_string(struct itt_string *string) COLD;

static ALWAYS_INLINE uint32_t domain_id(const struct itt_domain *domain, const char *function)
{
    int id = likely(domain) ? LOAD(domain->id, ACQUIRE) : 0;
    return likely(id > 0) ? (uint32_t)id : adopt_domain(domain, function);
}

/* 0 for a domain that is off, or NULL, which makes it an odd call. */
#define DOMAIN_ID(domain) domain_id(domain, __func__)

/* 0 for NULL, which is counted as odd; the event is still recorded, so that spans stay paired. */
static ALWAYS_INLINE uint32_t string_id(struct itt_string *string)
{
    int id = likely(string) ? LOAD(string->id, ACQUIRE) : 0;
    return likely(id > 0) ? (uint32_t)id : adopt_string(string);
}

/* A lasting copy as UTF-8. NULL for NULL, and without memory. */
const char *keep_wide(const void *wide);

/* What the W forms made before the collector loaded has only a wide name. */
static inline const char *either_text(const char *text, const void *wide)
{
    return HAS_WIDE_TEXT && !text ? keep_wide(wide) : text;
}

/* Both are NULL for NULL. */
static inline const char *domain_name(const struct itt_domain *domain)
{
    return domain ? either_text(domain->name, domain->wide_name) : nullptr;
}

static inline const char *string_text(const struct itt_string *string)
{
    return string ? either_text(string->text, string->wide_text) : nullptr;
}

/* Our own handle of that name. NULL without memory. */
struct itt_domain *own_domain(struct text name);
struct itt_string *own_string(struct text text);
/* The id of the string, or 0 for NULL. */
uint32_t intern_string(const char *text);
/* The string id of the NAME_FUNCTION or NAME_VARIABLE at that address, or 0 outside any module. */
uint32_t place_id(enum name_class class, const void *address);

/* A source's object, by a key of numbers. `created` may be NULL. Returns its NAME_HANDLE_SIZE bytes. */
enum object_class {
    OBJECT_COUNTER,
    OBJECT_HISTOGRAM,
    OBJECT_HEAP,
    OBJECT_TRACK_GROUP,
    OBJECT_TRACK,
    OBJECT_PT,
    OBJECT_METRIC,
    OBJECT_EDITOR,
};
struct object_key {
    uint64_t class, first, second, third;
};
void *own_object(struct object_key key, name_setup *setup, const void *argument, bool *created);

/* Up to `length` bytes of a string that need not be terminated. 0 and negative lengths mean that it is. */
static inline struct text counted_text(const char *text, int64_t length)
{
    return text && length > 0 ? (struct text){text, strnlen(text, (size_t)length)} : text_of(text);
}

/* Sets the event's time from a timestamp of the program's `shared` clock, or of ours if that is NULL, and
 * emits it. */
void emit_at(struct event *event, const struct itt_clock *shared, uint64_t timestamp);
#define EMIT_AT(clock, timestamp, ...) emit_at(&(struct event){__VA_ARGS__}, clock, timestamp)

struct counter *adopt_counter(struct itt_counter *handle);
uint32_t adopt_histogram(struct itt_histogram *histogram);

/* Whether the arguments after a format may have been lost on the way; see connect.c. */
bool arguments_are_doubtful(bool needs_open_task);
