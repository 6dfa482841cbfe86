/* The W forms of the API, which only Windows has. Each makes its texts UTF-8 and goes on as the A form. */
#include <wchar.h>

#include "os/wide.h"
#include "recorder/print.h"
#include "sources/itt/itt.h"

#if HAS_WIDE_TEXT

/* Ends in a zero. `length` counts units, as for counted_text(). NULL for NULL, and without memory. */
static const char *to_utf8(struct printed *memory, const wchar_t *wide, int64_t length)
{
    size_t units = !wide ? 0 : length > 0 ? wcsnlen(wide, (size_t)length) : wcslen(wide);
    char *text = print_scratch(memory, WIDE_ROOM * units + 1);
    if (!wide || !text)
        return nullptr;
    text[wide_to_utf8(text, wide, units)] = 0;
    return text;
}

/* Declares `name` for the rest of the block. */
#define UTF8(name, wide, length)                                         \
    struct printed name##_memory __attribute__((cleanup(print_finish))); \
    const char *name = to_utf8(&name##_memory, wide, length)

const char *keep_wide(const void *wide)
{
    UTF8(text, wide, 0);
    const struct name *kept = text ? names_add(NAME_TEXT, text_of(text), nullptr, nullptr) : nullptr;
    return kept ? kept->text.data : nullptr;
}

/* For calls whose one argument is a text. */
#define WITH_NAME(result, function)               \
    result itt_##function##W(const wchar_t *name) \
    {                                             \
        UTF8(text, name, 0);                      \
        return itt_##function(text);              \
    }

WITH_NAME(struct itt_domain *, domain_create)
WITH_NAME(struct itt_string *, string_handle_create)
WITH_NAME(struct itt_domain *, frame_create)
WITH_NAME(int, mark_create)
WITH_NAME(unsigned char, pt_region_create)
WITH_NAME(void, thread_set_name)

int itt_event_createW(const wchar_t *name, int length)
{
    UTF8(text, name, length);
    return itt_event_create(text, 0);
}

int itt_markW(int mark, const wchar_t *parameter)
{
    UTF8(text, parameter, 0);
    return itt_mark(mark, text);
}

int itt_mark_globalW(int mark, const wchar_t *parameter)
{
    UTF8(text, parameter, 0);
    return itt_mark_global(mark, text);
}

void itt_metadata_str_addW(const struct itt_domain *domain, struct id id, struct itt_string *key,
                           const wchar_t *data, size_t length)
{
    UTF8(text, data, (int64_t)length);
    itt_metadata_str_add(domain, id, key, text, 0);
}

void itt_metadata_str_add_with_scopeW(const struct itt_domain *domain, int scope, struct itt_string *key,
                                      const wchar_t *data, size_t length)
{
    UTF8(text, data, (int64_t)length);
    itt_metadata_str_add_with_scope(domain, scope, key, text, 0);
}

struct itt_histogram *itt_histogram_createW(const struct itt_domain *domain, const wchar_t *name, int x_type,
                                            int y_type)
{
    UTF8(text, name, 0);
    return itt_histogram_create(domain, text, x_type, y_type);
}

struct itt_counter *itt_counter_create_typedW(const wchar_t *name, const wchar_t *domain, int type)
{
    UTF8(called, name, 0);
    UTF8(in, domain, 0);
    return itt_counter_create_typed(called, in, type);
}

struct itt_counter *itt_counter_createW(const wchar_t *name, const wchar_t *domain)
{
    return itt_counter_create_typedW(name, domain, VALUE_U64);
}

struct itt_counter *itt_counter_createW_v3(const struct itt_domain *domain, const wchar_t *name, int type)
{
    UTF8(text, name, 0);
    return itt_counter_create_v3(domain, text, type);
}

void itt_sync_createW(const void *object, const wchar_t *type, const wchar_t *name, int attribute)
{
    UTF8(kind, type, 0);
    UTF8(called, name, 0);
    itt_sync_create(object, kind, called, attribute);
}

void itt_sync_set_nameW(const void *object, const wchar_t *type, const wchar_t *name, int attribute)
{
    UTF8(kind, type, 0);
    UTF8(called, name, 0);
    itt_sync_set_name(object, kind, called, attribute);
}

int itt_notify_sync_nameW(const void *object, const wchar_t *type, int type_length, const wchar_t *name,
                          int name_length, int attribute)
{
    UTF8(kind, type, type_length);
    UTF8(called, name, name_length);
    return itt_notify_sync_name(object, kind, 0, called, 0, attribute);
}

void itt_sync_renameW(const void *object, const wchar_t *name)
{
    UTF8(text, name, 0);
    itt_sync_rename(object, text);
}

int itt_thr_name_setW(const wchar_t *name, int length)
{
    UTF8(text, name, length);
    return itt_thr_name_set(text, 0);
}

struct heap_function *itt_heap_function_createW(const wchar_t *name, const wchar_t *domain)
{
    UTF8(called, name, 0);
    UTF8(in, domain, 0);
    return itt_heap_function_create(called, in);
}

void itt_module_loadW(const char *start, const char *end, const wchar_t *path)
{
    UTF8(text, path, 0);
    itt_module_load(start, end, text);
}

#endif
