/* From what a running program says about a site to its key. The key points into the caller's strings, and
 * into the module that holds the address. */
#pragma once

#include "format/site_id.h"
#include "format/xpti_abi.h"
#include "os/module.h"

/* An address in no module changes from run to run, and SYCL passes that of a new heap object at each visit.
 * So it counts only when nothing else is known. */
static inline void site_key_add_address(struct site_key *key, const void *address)
{
    struct module module;
    if (!module_find(address, &module)) {
        if (site_key_is_empty(key))
            key->offset = (uintptr_t)address;
        return;
    }
    key->offset = (uintptr_t)address - module.bias;
    key->module = module_build_id(&module);
    if (!key->module.length) {
        const char *slash = strrchr(module.path, '/');
        key->module = text_of(slash ? slash + 1 : module.path);
    }
}

/* A line or column that is not known is 0 or XPTI_INVALID_ID. */
static ALWAYS_INLINE uint32_t site_position(uint32_t number)
{
    return number == XPTI_INVALID_ID ? 0 : number;
}

/* A dispatcher puts a word in the place of what is absent, which must not make it another site. */
static ALWAYS_INLINE struct text site_text(const char *string, struct text placeholder)
{
    struct text text = text_of(string);
    return text_equal(text, placeholder) ? TEXT("") : text;
}

/* Any pointer may be NULL. */
static ALWAYS_INLINE struct site_key site_key_of(const char *name, const char *back_trace, const char *file,
                                                 uint32_t line, uint32_t column, const void *address)
{
    struct site_key key = {
        .file = site_text(file, TEXT(XPTI_UNKNOWN_FILE)),
        .name = site_text(name, TEXT(XPTI_UNKNOWN_NAME)),
        .back_trace = text_of(back_trace),
        .line = site_position(line),
        .column = site_position(column),
    };
    if (address)
        site_key_add_address(&key, address);
    return key;
}

static ALWAYS_INLINE struct site_key site_key_of_payload(const struct xpti_payload *payload)
{
    return site_key_of(payload->name, payload->stack_trace, payload->source_file, payload->line_no,
                       payload->column_no, payload->code_ptr_va);
}
