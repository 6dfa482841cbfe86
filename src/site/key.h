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

/* Any pointer may be NULL. A line or column that is not known is 0 or XPTI_INVALID_ID. */
static ALWAYS_INLINE struct site_key site_key_of(const char *name, const char *back_trace, const char *file,
                                                 uint32_t line, uint32_t column, const void *address)
{
    struct site_key key = {
        .file = text_of(file),
        .name = text_of(name),
        .back_trace = text_of(back_trace),
        .line = line == XPTI_INVALID_ID ? 0 : line,
        .column = column == XPTI_INVALID_ID ? 0 : column,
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
